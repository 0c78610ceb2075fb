#include "tests/api/fixture.h"

#include <stdlib.h>
#include <string.h>

static const char answer_source[] =
    "kernel void k(global int *out) { *out = ANSWER; }\n"
    "kernel void other(constant float4 *restrict table, local volatile uint *count) {}\n";

static cl_program program_from(const char *source)
{
    return MADE(clCreateProgramWithSource(session.context, 1, &source, NULL, &status));
}

static cl_int build(cl_program program, const char *options)
{
    return clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

#define BUILD_INFO(type, program, name) \
    INFO(type, clGetProgramBuildInfo, program, session.device, name)

static void assert_answers(cl_program program, cl_int expected)
{
    cl_kernel kernel = session_kernel(program, "k");
    cl_mem out = session_buffer(&session, sizeof expected, NULL);
    SET_ARGUMENT(kernel, 0, out);
    session_launch(&session, kernel, 1, 1);
    assert_buffer_holds(out, &expected, sizeof expected);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
}

static void assert_log_has(cl_program program, const char *word)
{
    char log[4096];
    assert_ok(clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG, sizeof log, log,
                                    NULL));
    assert_non_null(strstr(log, word));
}

/* A new program from the binary of `program`, which it releases. */
static cl_program through_binary(cl_program program)
{
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), half = size / 2;
    unsigned char *binary = allocate(size);
    const unsigned char **binaries = (const unsigned char **)&binary;
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    assert_ok(clReleaseProgram(program));

    cl_int binary_status;
    assert_refused(clCreateProgramWithBinary(session.context, 1, &session.device, &half, binaries,
                                             &binary_status, &status),
                   CL_INVALID_BINARY);
    assert_int_equal(binary_status, CL_INVALID_BINARY);
    program = MADE(clCreateProgramWithBinary(session.context, 1, &session.device, &size, binaries,
                                             NULL, &status));
    free(binary);
    return program;
}

TEST(pieces_of_source_are_joined)
{
    const char *pieces[] = {"one and more", "two", "three"};
    cl_program program = MADE(
        clCreateProgramWithSource(session.context, 3, pieces, SIZES(3, sizeof "two", 0), &status));
    assert_text("onetwothree", clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    assert_ok(clReleaseProgram(program));
}

static void count_call(cl_program program, void *calls)
{
    (void)program;
    ++*(int *)calls;
}

TEST(a_program_is_rebuilt_only_while_it_has_no_kernels)
{
    int calls = 0;
    cl_program program = program_from(answer_source);
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    assert_refused(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_ok(clBuildProgram(program, 0, NULL, "-DANSWER=1", count_call, &calls));
    assert_text("-DANSWER=1", clGetProgramBuildInfo, program, session.device,
                CL_PROGRAM_BUILD_OPTIONS);
    assert_answers(program, 1);

    cl_kernel kernel = session_kernel(program, "k");
    assert_int_equal(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL),
                     CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    assert_int_equal(build(program, "-DANSWER=2"), CL_INVALID_OPERATION);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(build(program, "-DANSWER=2"));
    assert_answers(program, 2);

    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, count_call, &calls),
                     CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    assert_log_has(program, "ANSWER");
    assert_refused(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_int_equal(calls, 2);
    assert_ok(clReleaseProgram(program));
}

TEST(a_waiting_launch_keeps_its_code_through_a_rebuild)
{
    cl_program program = session_program(&session, answer_source, "-DANSWER=1");
    cl_kernel kernel = session_kernel(program, "k");
    cl_mem out = session_buffer(&session, sizeof(cl_int), NULL);
    cl_event gate = MADE(clCreateUserEvent(session.context, &status));
    SET_ARGUMENT(kernel, 0, out);
    assert_ok(clEnqueueTask(session.queue, kernel, 1, &gate, NULL));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(build(program, "-DANSWER=2"));

    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer_holds(out, &(cl_int){1}, sizeof(cl_int));
    assert_answers(program, 2);
    assert_ok(clReleaseEvent(gate) | clReleaseMemObject(out) | clReleaseProgram(program));
}

TEST(a_binary_runs_built_or_not)
{
    cl_program program = through_binary(session_program(&session, answer_source, "-DANSWER=1"));
    assert_answers(program, 1);
    assert_int_equal(clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, NULL, NULL),
                     CL_INVALID_OPERATION);
    assert_ok(build(program, NULL));
    assert_answers(program, 1);
    assert_ok(clReleaseProgram(program));
}

TEST(kernels_and_their_arguments_are_described)
{
    cl_program program = session_program(&session, answer_source, "-DANSWER=1 -cl-kernel-arg-info");
    cl_kernel kernels[2];
    cl_uint count;
    assert_text("k;other", clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    assert_refused(clCreateKernel(program, "absent", &status), CL_INVALID_KERNEL_NAME);
    assert_int_equal(clCreateKernelsInProgram(program, 1, kernels, NULL), CL_INVALID_VALUE);
    assert_ok(clCreateKernelsInProgram(program, 2, kernels, &count));
    assert_int_equal(count, 2);
    assert_ok(clReleaseProgram(program));

    cl_kernel other = kernels[1];
    assert_text("other", clGetKernelInfo, other, CL_KERNEL_FUNCTION_NAME);
    assert_text("table", clGetKernelArgInfo, other, 0, CL_KERNEL_ARG_NAME);
    assert_text("float4*", clGetKernelArgInfo, other, 0, CL_KERNEL_ARG_TYPE_NAME);
    assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, other, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     CL_KERNEL_ARG_ADDRESS_LOCAL);
    assert_int_equal(INFO(cl_bitfield, clGetKernelArgInfo, other, 1, CL_KERNEL_ARG_TYPE_QUALIFIER),
                     CL_KERNEL_ARG_TYPE_VOLATILE);
    assert_ok(clReleaseKernel(kernels[0]));
    assert_ok(clReleaseKernel(other));
}

static cl_program compiled(const char *source, cl_program header)
{
    const char *name = "folder/answer.h";
    cl_program program = program_from(source);
    assert_ok(clCompileProgram(program, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    assert_int_equal(BUILD_INFO(cl_uint, program, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return program;
}

static cl_program link_programs(const char *options, cl_uint count, const cl_program *inputs)
{
    return clLinkProgram(session.context, 0, NULL, options, count, inputs, NULL, NULL, &status);
}

TEST(objects_and_libraries_link)
{
    cl_program header = program_from("int answer(void);");
    cl_program caller = compiled(
        "#include \"folder/answer.h\"\nkernel void k(global int *out) { *out = answer(); }",
        header);
    cl_program callee = compiled("int answer(void) { return 42; }", header);
    cl_program library = through_binary(MADE(link_programs("-create-library", 1, &callee)));
    assert_int_equal(BUILD_INFO(cl_uint, library, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_LIBRARY);
    assert_refused(clCreateKernel(caller, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_refused(link_programs(NULL, 2, (cl_program[]){caller, header}), CL_INVALID_OPERATION);

    cl_program unresolved = link_programs(NULL, 1, &caller);
    assert_int_equal(status, CL_LINK_PROGRAM_FAILURE);
    assert_log_has(unresolved, "answer");

    cl_program whole = MADE(link_programs(NULL, 2, (cl_program[]){caller, library}));
    assert_answers(whole, 42);
    assert_int_equal(build(whole, NULL), CL_INVALID_OPERATION);
    const cl_program all[] = {header, caller, callee, library, unresolved, whole};
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        assert_ok(clReleaseProgram(all[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_source_are_joined),
        cmocka_unit_test(a_program_is_rebuilt_only_while_it_has_no_kernels),
        cmocka_unit_test(a_waiting_launch_keeps_its_code_through_a_rebuild),
        cmocka_unit_test(a_binary_runs_built_or_not),
        cmocka_unit_test(kernels_and_their_arguments_are_described),
        cmocka_unit_test(objects_and_libraries_link),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
