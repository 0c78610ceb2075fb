/* What the compiler says of kernels and their arguments, as a program sees it. */
#include "examples/session.h"
#include "support/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static const char source[] =
    "typedef struct { char tag; long16 wide; } mixed;\n"
    "typedef sampler_t picker;\n"
    "kernel void described(global const float4 *restrict a, constant uint *b,\n"
    "                      local volatile int *c, write_only image2d_t d, picker e, mixed f) {}\n"
    "kernel __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(ushort8)))\n"
    "void fixed(void) {}\n"
    "kernel __attribute__((work_group_size_hint(8, 1, 1), vec_type_hint(float)))\n"
    "void hinted(void) {}\n"
    "kernel void packed(char a, mixed b, short3 c, char d, double e, global long *out)\n"
    "{ out[0] = a; out[1] = b.tag; out[2] = b.wide.sf; out[3] = c.z; out[4] = d; out[5] = e; }\n";

static struct session session;
static cl_program program;

static void assert_argument_number(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query,
                                   uint64_t expected)
{
    uint64_t value = 0;
    CHECK(clGetKernelArgInfo(kernel, index, query, sizeof value, &value, NULL));
    assert_int_equal(value, expected);
}

static void describes_arguments(void **state)
{
    (void)state;
    static const struct {
        const char *name, *type;
        unsigned space, access, qualifiers;
    } expected[] = {
        {"a", "float4*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE,
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
        {"b", "uint*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ACCESS_NONE,
         CL_KERNEL_ARG_TYPE_CONST},
        {"c", "int*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ACCESS_NONE,
         CL_KERNEL_ARG_TYPE_VOLATILE},
        {"d", "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, 0},
        {"e", "picker", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE, 0},
        {"f", "mixed", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE, 0},
    };
    cl_kernel kernel = session_kernel(program, "described");
    for (cl_uint i = 0; i < ARRAY_LENGTH(expected); i++) {
        char text[32];
        CHECK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
        assert_string_equal(text, expected[i].name);
        CHECK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
        assert_string_equal(text, expected[i].type);
        assert_argument_number(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, expected[i].space);
        assert_argument_number(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER, expected[i].access);
        assert_argument_number(kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER, expected[i].qualifiers);
    }
    CHECK(clReleaseKernel(kernel));
}

static void assert_attributes(const char *name, const char *expected)
{
    char text[128];
    cl_kernel kernel = session_kernel(program, name);
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    assert_string_equal(text, expected);
    CHECK(clReleaseKernel(kernel));
}

static void describes_attributes(void **state)
{
    (void)state;
    assert_attributes("described", "");
    assert_attributes("fixed", "reqd_work_group_size(4,2,1) vec_type_hint(ushort8)");
    assert_attributes("hinted", "work_group_size_hint(8,1,1) vec_type_hint(float)");
}

static void passes_values_of_mixed_alignment(void **state)
{
    (void)state;
    cl_char a = -1, d = 5;
    struct {
        cl_char tag;
        _Alignas(128) cl_long16 wide;
    } b = {.tag = 2, .wide.s[15] = 3};
    cl_short3 c = {.s[2] = 4};
    cl_double e = 6;
    cl_long results[6];
    cl_mem out = session_buffer(&session, sizeof results, NULL);
    cl_kernel kernel = session_kernel(program, "packed");
    SET_ARGUMENT(kernel, 0, a);
    SET_ARGUMENT(kernel, 1, b);
    SET_ARGUMENT(kernel, 2, c);
    SET_ARGUMENT(kernel, 3, d);
    SET_ARGUMENT(kernel, 4, e);
    SET_ARGUMENT(kernel, 5, out);
    session_launch(&session, kernel, 1, 1);
    session_read(&session, out, sizeof results, results);
    assert_memory_equal(results, ((cl_long[]){-1, 2, 3, 4, 5, 6}), sizeof results);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(out));
}

int main(void)
{
    session = session_open(0);
    program = session_program(&session, source, "-cl-kernel-arg-info");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_arguments),
        cmocka_unit_test(describes_attributes),
        cmocka_unit_test(passes_values_of_mixed_alignment),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    CHECK(clReleaseProgram(program));
    session_close(&session);
    return failures;
}
