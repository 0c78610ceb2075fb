/* 32-bit indices that wrap in the middle of a buffer of 4 GiB or more. Only a few of its pages are
 * ever touched. */
#include "examples/session.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { ITEMS = 256, MARGIN = 4096, BEFORE_WRAP = 10 };
static const size_t ring_bytes = (size_t)1 << 32;

static const char source[] =
    "#define KERNEL(name) kernel void name(global uchar *ring, uint head)\n"
    "#define AT (head + (uint)get_global_id(0))\n"
    "KERNEL(plain) { ring[AT] += 1; }\n"
    "KERNEL(masked) { if (ring[AT] == 0) ring[AT] = 1; }\n"
    "KERNEL(centred) { (ring + (1L << 31))[(int)(AT ^ 1u << 31)] += 1; }\n"
    "KERNEL(clamped) { ring[head + min((uint)get_global_id(0), 999u)] += 1; }\n"
    "KERNEL(pairs) { uint at = head + 2 * (uint)get_global_id(0) - 1;\n"
    "    if (get_global_id(0) - 1 < 127) ring[at] += 1, ring[at + 1] += 1;\n"
    "    else if (get_global_id(0) == 0) ring[head] += 1, ring[head + 255] += 1; }\n"
    "__attribute__((reqd_work_group_size(64, 1, 1))) KERNEL(tiled) { ring[AT] += 1; }\n";

static void check_kernel(const struct session *session, cl_kernel kernel, cl_mem ring,
                         uint8_t *bytes, cl_uint head)
{
    SET_ARGUMENT(kernel, 0, ring);
    SET_ARGUMENT(kernel, 1, head);
    session_launch(session, kernel, ITEMS, 64);
    CHECK(clFinish(session->queue));
    for (cl_uint i = 0; i < ITEMS; i++) {
        assert_int_equal(bytes[head + i], 1);
        bytes[head + i] = 0;
    }
    for (size_t i = 0; i < MARGIN; i++)
        assert_int_equal(bytes[ring_bytes + i] | (bytes - MARGIN)[i], 0);
}

static void indices_wrap_within_a_ring(void **state)
{
    (void)state;
    size_t mapped = ring_bytes + 2 * (size_t)MARGIN;
    uint8_t *mapping = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        skip();
    struct session session = session_open(0);
    cl_int status;
    cl_mem ring =
        clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, ring_bytes, mapping + MARGIN, &status);
    cl_program program = session_program(&session, source, "");
    static const char *const names[] = {"plain", "masked", "centred", "clamped", "pairs", "tiled"};
    for (size_t i = 0; ring && i < sizeof names / sizeof names[0]; i++) {
        cl_kernel kernel = session_kernel(program, names[i]);
        check_kernel(&session, kernel, ring, mapping + MARGIN, UINT32_MAX - BEFORE_WRAP + 1);
        check_kernel(&session, kernel, ring, mapping + MARGIN, INT32_MAX - BEFORE_WRAP + 1);
        CHECK(clReleaseKernel(kernel));
    }
    if (ring)
        CHECK(clReleaseMemObject(ring));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    munmap(mapping, mapped);
    /* A machine with under 8 GiB offers no such buffer. */
    if (status == CL_INVALID_BUFFER_SIZE)
        skip();
    CHECK(status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(indices_wrap_within_a_ring)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
