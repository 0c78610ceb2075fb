#include "bench/kernels/cases.h"

#include "support/macros.h"

// clang-format off
#define INT(value) {ARGUMENT_INT, 0, value, 0}
#define FLOAT(value) {ARGUMENT_FLOAT, 0, value, 0}
#define LOCAL(bytes) {ARGUMENT_LOCAL, bytes, 0, 0}
#define FLOATS(count) {ARGUMENT_FLOATS, count, 0, 0}
#define DOUBLES(count) {ARGUMENT_DOUBLES, count, 0, 0}
#define HALVES(count) {ARGUMENT_HALVES, count, 0, 0}
#define WORDS(count) {ARGUMENT_WORDS, count, 0, 0}
#define INDICES(count, end) {ARGUMENT_WORDS, count, end, 0}
#define OFFSETS(count, step) {ARGUMENT_OFFSETS, count, step, 0}
#define IMAGE(side) {ARGUMENT_IMAGE, side, 0, 0}
#define RESULT_FLOATS(count) {ARGUMENT_FLOATS, count, 0, 1}
#define RESULT_DOUBLES(count) {ARGUMENT_DOUBLES, count, 0, 1}
#define RESULT_HALVES(count) {ARGUMENT_HALVES, count, 0, 1}
#define RESULT_WORDS(count) {ARGUMENT_WORDS, count, 0, 1}

enum { K = 1 << 10, M = 1 << 20 };

const struct kernel_case kernel_cases[] = {
    {"saxpy, 64 K", "streams", "saxpy", {64 * K}, {0},
     {FLOAT(1.5), FLOATS(64 * K), RESULT_FLOATS(64 * K), INT(64 * K)}},
    {"saxpy, 16 M", "streams", "saxpy", {16 * M}, {256},
     {FLOAT(1.5), FLOATS(16 * M), RESULT_FLOATS(16 * M), INT(16 * M)}},
    {"triad of float4, 16 M", "streams", "triad", {4 * M}, {0},
     {RESULT_FLOATS(16 * M), FLOATS(16 * M), FLOATS(16 * M), FLOAT(3)}},
    {"RGBA to grey", "streams", "to_grey", {1920, 1080}, {16, 8},
     {WORDS(1920 * 1080), RESULT_WORDS(1920 * 1080 / 4), INT(1920), INT(1080)}},
    {"byte swap, 64 bits", "streams", "swap_bytes", {256 * K}, {64},
     {WORDS(512 * K), RESULT_WORDS(512 * K)}},
    {"sum in long stretches", "streams", "add_stretches", {64}, {0},
     {FLOATS(M / 4), FLOATS(M / 4), RESULT_FLOATS(M / 4), INT(4 * K)}},
    {"Jacobi, 5 points", "stencils", "jacobi", {K, K}, {16, 16},
     {FLOATS(M), RESULT_FLOATS(M), INT(K), INT(K)}},
    {"heat in 3D, doubles", "stencils", "heat", {128, 128, 64}, {0},
     {DOUBLES(M), RESULT_DOUBLES(M), INT(128), INT(128), INT(64)}},
    {"convolution, 7 x 7", "stencils", "convolve", {1000, 1000}, {8, 8},
     {FLOATS(M), FLOATS(49), RESULT_FLOATS(M), INT(1000), INT(1000), INT(3)}},
    {"Sobel on bytes", "stencils", "sobel", {1920 * 1080}, {0},
     {WORDS(1920 * 1080 / 4), RESULT_WORDS(1920 * 1080 / 4), INT(1920), INT(1080)}},
    {"blur of an image", "stencils", "blur_image", {512, 512}, {0},
     {IMAGE(512), RESULT_FLOATS(M)}},
    {"matrix product, naive", "matrices", "multiply", {512, 512}, {0},
     {FLOATS(M / 4), FLOATS(M / 4), RESULT_FLOATS(M / 4), INT(512)}},
    {"matrix product, tiled", "matrices", "multiply_tiled", {512, 512}, {16, 16},
     {FLOATS(M / 4), FLOATS(M / 4), RESULT_FLOATS(M / 4), INT(512)}},
    {"matrix times vector", "matrices", "multiply_vector", {K}, {64},
     {FLOATS(M), FLOATS(K), RESULT_FLOATS(K), INT(K), INT(K)}},
    {"transpose, naive", "matrices", "transpose", {K, K}, {16, 16},
     {FLOATS(M), RESULT_FLOATS(M), INT(K), INT(K)}},
    {"transpose, tiled", "matrices", "transpose_tiled", {K, K}, {16, 16},
     {FLOATS(M), RESULT_FLOATS(M), INT(K), INT(K)}},
    {"sparse product, CSR", "matrices", "multiply_sparse", {64 * K}, {128},
     {OFFSETS(64 * K + 1, 16), INDICES(2 * M, 64 * K), FLOATS(2 * M), FLOATS(64 * K),
      RESULT_FLOATS(64 * K), INT(64 * K)}},
    {"reduction, tree", "groups", "reduce", {4 * M}, {256},
     {FLOATS(4 * M), RESULT_FLOATS(16 * K), LOCAL(K), INT(4 * M)}},
    {"dot product, grid stride", "groups", "dot_product", {16 * K}, {128},
     {FLOATS(2 * M), FLOATS(2 * M), RESULT_FLOATS(128), INT(2 * M)}},
    {"scan, Hillis and Steele", "groups", "scan", {M}, {256},
     {WORDS(M), RESULT_WORDS(M)}},
    {"scan, Blelloch", "groups", "scan_tree", {M / 2}, {128},
     {WORDS(M), RESULT_WORDS(M), LOCAL(K)}},
    {"histogram, local", "groups", "histogram", {16 * K}, {256},
     {WORDS(M), RESULT_WORDS(256), INT(4 * M)}},
    {"histogram, global", "groups", "histogram_global", {M / 4}, {0},
     {INDICES(M / 4, 256), RESULT_WORDS(256)}},
    {"bitonic sort, local", "groups", "sort_groups", {256 * K}, {256},
     {RESULT_WORDS(256 * K), LOCAL(K)}},
    {"bitonic sort, one pass", "groups", "sort_pass", {M}, {0},
     {RESULT_WORDS(M), INT(256), INT(4096)}},
    {"n-body", "compute", "attract", {4 * K}, {64},
     {FLOATS(16 * K), RESULT_FLOATS(16 * K), INT(4 * K)}},
    {"Black-Scholes", "compute", "price_options", {M / 2}, {0},
     {FLOATS(M / 2), FLOATS(M / 2), FLOATS(M / 2), RESULT_FLOATS(M / 2), RESULT_FLOATS(M / 2)}},
    {"Mandelbrot", "compute", "mandelbrot", {768, 512}, {16, 16},
     {RESULT_WORDS(768 * 512), INT(768), INT(512), INT(256)}},
    {"Collatz, 64 bits", "compute", "collatz", {64 * K}, {0},
     {RESULT_WORDS(64 * K)}},
    {"SHA-256", "compute", "sha256", {64 * K}, {64},
     {WORDS(M), WORDS(64), RESULT_WORDS(M / 2)}},
    {"k-means, assignment", "compute", "assign_clusters", {64 * K}, {256},
     {FLOATS(M), FLOATS(256), RESULT_WORDS(64 * K), INT(64 * K), INT(16), INT(16)}},
    {"rank-k update", "assorted", "update_rank", {256, 256}, {32, 8},
     {FLOATS(64 * K), RESULT_FLOATS(64 * K), FLOAT(0.5), INT(256), INT(256)}},
    {"game of life", "assorted", "life", {K, K}, {0},
     {WORDS(M / 4), RESULT_WORDS(M / 4), INT(K), INT(K)}},
    {"FFT, one pass", "assorted", "butterflies", {256 * K}, {128},
     {FLOATS(M), RESULT_FLOATS(M), INT(64)}},
    {"Monte Carlo", "assorted", "estimate_pi", {16 * K}, {64},
     {RESULT_WORDS(16 * K), INT(512)}},
    {"particles as structs", "assorted", "move_particles", {256 * K}, {0},
     {RESULT_FLOATS(6 * 256 * K), FLOAT(0.01)}},
    {"binary search", "assorted", "search", {128 * K}, {256},
     {OFFSETS(64 * K, 16), INDICES(128 * K, M), RESULT_WORDS(128 * K), INT(64 * K)}},
    {"softmax of rows", "assorted", "soften_rows", {128 * K}, {128},
     {FLOATS(M), RESULT_FLOATS(M), LOCAL(512), INT(1000)}},
    {"median, 3 x 3", "assorted", "median", {512, 512}, {16, 16},
     {FLOATS(M / 4), RESULT_FLOATS(M / 4), INT(512), INT(512)}},
    {"ray tracing", "assorted", "trace_spheres", {256 * K}, {0},
     {FLOATS(128), RESULT_FLOATS(256 * K), INT(32), INT(512)}},
    {"stencil with a halo", "assorted", "diffuse_tiled", {K, K}, {16, 16},
     {FLOATS(M), RESULT_FLOATS(M), INT(K), INT(K)}},
    {"Floyd-Warshall, one pass", "assorted", "relax_paths", {K, K}, {8, 8},
     {{ARGUMENT_WORDS, M, 1000, 1}, INT(5), INT(K)}},
    {"CRC of messages", "assorted", "checksum", {16 * K}, {0},
     {WORDS(M), WORDS(256), RESULT_WORDS(16 * K), INT(256)}},
    {"4-bit matrix times vector", "collectives", "multiply_quantised", {16, 2 * K}, {16, 4},
     {WORDS(M / 2), HALVES(M / 8), FLOATS(2 * K), RESULT_FLOATS(2 * K), INT(2 * K)}},
    {"matrix product by broadcasts", "collectives", "multiply_by_broadcasts", {512, 64}, {16, 4},
     {FLOATS(M / 4), FLOATS(M / 4), RESULT_FLOATS(M / 4), INT(512)}},
    {"layer norm of halves", "collectives", "normalise_rows", {32 * K}, {128},
     {HALVES(M), HALVES(K), HALVES(K), RESULT_HALVES(M), INT(K)}},
    {"softmax by work-groups", "collectives", "soften_by_groups", {256 * K}, {256},
     {FLOATS(M), RESULT_FLOATS(M), INT(K)}},
    {"compaction by scans", "collectives", "compact", {M}, {256},
     {WORDS(M), RESULT_WORDS(M), RESULT_WORDS(4 * K)}},
    {"sort by shuffles", "collectives", "sort_by_shuffles", {M}, {256},
     {WORDS(M), RESULT_WORDS(M)}},
    {"a few long sums", "weak", "sum_few", {4}, {1},
     {FLOATS(M), RESULT_FLOATS(4), INT(256 * K)}},
    {"look-up of bytes", "weak", "look_up", {4 * M}, {0},
     {WORDS(M), WORDS(64), RESULT_WORDS(M)}},
    {"scattered maxima", "weak", "keep_largest", {M}, {0},
     {INDICES(M, 64 * K), WORDS(M), RESULT_WORDS(64 * K)}},
};
// clang-format on

const size_t kernel_case_count = ARRAY_LENGTH(kernel_cases);
