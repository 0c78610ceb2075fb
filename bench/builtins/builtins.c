/* Times builtin functions beside the peers: a million calls, on data that stays in the cache.
 * Arguments choose the lines whose names hold one of them. */
#include "bench/peers/peers.h"
#include "examples/session.h"
#include "support/macros.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, ITEMS = SIDE * SIDE, ROUNDS = 3, SAMPLES = 7 };

/* x and y are from 0.5 to 4.5, or any bits if they are integers. `place` is the item's pixel. */
static const char source_format[] =
    "#define T %s\n"
    "constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;\n"
    "kernel void calls(global const float *in, global T *out, read_only image2d_t bytes,\n"
    "                  read_only image2d_t floats, write_only image2d_t written) {\n"
    "    int2 place = (int2)(get_global_id(0), get_global_id(1));\n"
    "    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    T scale = (T)0.5f > 0 ? 1 : (T)-1 / 7, sum = 0;\n"
    "    T x = in[i] * scale, y = in[i + 65536] * scale, step = scale / 64;\n"
    "    for (int j = 0; j < 16; j++, x += step, y += step)\n"
    "        sum += %s;\n"
    "    out[i] = sum;\n"
    "}\n";

static const struct trial {
    const char *name, *type, *expression;
} trials[] = {
    {"exp", "float", "exp(x)"},
    {"exp2", "float", "exp2(x)"},
    {"log", "float", "log(x)"},
    {"log1p", "float", "log1p(x)"},
    {"sin", "float", "sin(x)"},
    {"cos", "float", "cos(x)"},
    {"sin, large", "float", "sin(x * 1e6f)"},
    {"sinpi", "float", "sinpi(x)"},
    {"tan", "float", "tan(x)"},
    {"acos", "float", "acos(x / 8)"},
    {"atan2", "float", "atan2(y, x)"},
    {"sinh", "float", "sinh(x)"},
    {"tanh", "float", "tanh(x)"},
    {"asinh", "float", "asinh(x)"},
    {"lgamma", "float", "lgamma(x)"},
    {"erf", "float", "erf(x)"},
    {"erfc", "float", "erfc(x)"},
    {"pow", "float", "pow(x, y)"},
    {"pow, cube", "float", "pow(x, 3.0f)"},
    {"cbrt", "float", "cbrt(x)"},
    {"sqrt", "float", "sqrt(x)"},
    {"rsqrt", "float", "rsqrt(x)"},
    {"hypot", "float", "hypot(x, y)"},
    {"fmod", "float", "fmod(10 * x, y)"},
    {"native_exp", "float", "native_exp(x)"},
    {"native_log", "float", "native_log(x)"},
    {"native_sin", "float", "native_sin(x)"},
    {"native_powr", "float", "native_powr(x, y)"},
    {"native_rsqrt", "float", "native_rsqrt(x)"},
    {"native_divide", "float", "native_divide(x, y)"},
    {"half_exp", "float", "half_exp(x)"},
    {"half_sqrt", "float", "half_sqrt(x)"},
    {"clamp, smoothstep", "float", "clamp(x, 1.0f, y) + smoothstep(1.0f, 3.0f, x)"},
    {"dot", "float", "dot((float4)(x, y, 1, x), (float4)(y, y, x, 2))"},
    {"length", "float", "length((float3)(x, y, 1))"},
    {"normalize", "float", "normalize((float3)(x, y, 1)).y"},
    {"convert_uchar_sat_rte", "float", "convert_uchar_sat_rte(x * 100)"},
    {"convert_int_sat", "float", "convert_int_sat(x * 100)"},
    {"vload_half", "float", "vload_half(i + j * 256, (global const half *)in) > x"},
    {"exp, double", "double", "exp(x)"},
    {"log, double", "double", "log(x)"},
    {"sin, double", "double", "sin(x)"},
    {"tan, double", "double", "tan(x)"},
    {"pow, double", "double", "pow(x, y)"},
    {"atan2, double", "double", "atan2(y, x)"},
    {"erf, double", "double", "erf(x)"},
    {"mul_hi", "uint", "mul_hi(x, y)"},
    {"mul_hi, ulong", "ulong", "mul_hi(x, y)"},
    {"rotate", "uint", "rotate(x, y)"},
    {"popcount, clz", "uint", "popcount(x) + clz(y)"},
    {"add_sat, uchar", "uint", "add_sat((uchar)x, (uchar)y)"},
    {"image, RGBA bytes", "float",
     "dot(read_imagef(bytes, nearest, place + (int2)(j % 4, j / 4)), (float4)x)"},
    {"image, R floats", "float", "read_imagef(floats, nearest, place + (int2)(j % 4, j / 4)).x"},
    {"image, bilinear", "float",
     "dot(read_imagef(bytes, linear, convert_float2(place) + (float2)(x, y)), (float4)x)"},
    {"image, write", "float",
     "(write_imagef(written, (int2)(place.x, (place.y + j) % 256), (float4)(x, y, -x, 1) / 4), x)"},
};

static const struct trial *chosen[ARRAY_LENGTH(trials)];
static size_t chosen_count;

static cl_mem make_image(const struct session *session, cl_image_format format, void *pixels)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE, .image_depth = 1};
    cl_int status;
    cl_mem image = clCreateImage(session->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 &format, &shape, pixels, &status);
    CHECK(status);
    return image;
}

static double time_trial(const struct session *session, const struct trial *trial,
                         const cl_mem *arguments, cl_uint count)
{
    char source[sizeof source_format + 200];
    snprintf(source, sizeof source, source_format, trial->type, trial->expression);
    cl_kernel kernel = session_kernel(session_program(session, source, "-w"), "calls");
    for (cl_uint i = 0; i < count; i++)
        SET_ARGUMENT(kernel, i, arguments[i]);

    double samples[SAMPLES];
    for (int i = -2; i < SAMPLES; i++) {
        enum { LAUNCHES = 4 };
        double begin = seconds_now();
        for (int j = 0; j < LAUNCHES; j++)
            CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE},
                                         NULL, 0, NULL, NULL));
        CHECK(clFinish(session->queue));
        samples[i < 0 ? 0 : i] = (seconds_now() - begin) / LAUNCHES;
    }
    return median(samples, SAMPLES);
}

static void measure(double *seconds)
{
    static float inputs[2 * ITEMS];
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++)
        inputs[i] = (float)(0.5 + 4 * drand48());
    struct session session = session_open(0);
    cl_mem arguments[] = {
        session_buffer(&session, sizeof inputs, inputs),
        session_buffer(&session, ITEMS * sizeof(double), NULL),
        make_image(&session, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, inputs),
        make_image(&session, (cl_image_format){CL_R, CL_FLOAT}, inputs),
        make_image(&session, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, inputs),
    };
    for (size_t i = 0; i < chosen_count; i++)
        seconds[i] = time_trial(&session, chosen[i], arguments, ARRAY_LENGTH(arguments));
}

int main(int argc, char **argv)
{
    /* The best code, which a warm run would start with. */
    setenv("CLSCOPE_SPECIALISE", "always", 0);
    struct figure figures[ARRAY_LENGTH(trials)];
    for (size_t i = 0; i < ARRAY_LENGTH(trials); i++) {
        int argument = 1;
        while (argument < argc && !strstr(trials[i].name, argv[argument]))
            argument++;
        if (argc == 1 || argument < argc) {
            figures[chosen_count] = (struct figure){trials[i].name, 1};
            chosen[chosen_count++] = &trials[i];
        }
    }
    peers_compare(figures, chosen_count, ROUNDS, measure);
    return EXIT_SUCCESS;
}
