#include "tests/api/fixture.h"

#include <CL/cl_ext.h>
#include <stdlib.h>

static const char shape_source[] =
    "kernel void k(global uint *out) {\n"
    "    uint index = 0, mark = get_work_dim();\n"
    "    for (int d = 2; d >= 0; d--) {\n"
    "        index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);\n"
    "        mark = mark * 32 + get_local_size(d);\n"
    "    }\n"
    "    out[index] += mark;\n"
    "}\n";

static cl_int launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local)
{
    return clEnqueueNDRangeKernel(session.queue, kernel, dimensions, offset, global, local,
                                  NO_EVENTS);
}

static cl_uint expected_mark(cl_uint dimensions, const size_t *global, const size_t *local,
                             size_t index)
{
    const size_t id[] = {index % global[0], index / global[0] % global[1],
                         index / global[0] / global[1]};
    cl_uint mark = dimensions;
    for (int d = 2; d >= 0; d--)
        mark = mark * 32 + (cl_uint)min_u64(local[d], global[d] - id[d] / local[d] * local[d]);
    return mark;
}

TEST(each_item_of_any_shape_runs_once)
{
    cl_kernel kernel = kernel_from(shape_source, "-cl-std=CL3.0");
    for (int round = 0; round < 100; round++) {
        cl_uint dimensions = 1 + (cl_uint)random_below(3);
        size_t global[] = {1, 1, 1}, local[] = {1, 1, 1}, offset[3];
        for (cl_uint d = 0; d < dimensions; d++) {
            global[d] = 1 + random_below(d ? 7 : 70);
            local[d] = 1 + random_below(d ? 4 : 31);
            offset[d] = random_below(1000);
        }
        size_t items = global[0] * global[1] * global[2];
        cl_uint *marks = allocate(items * sizeof *marks);
        cl_mem out = session_buffer(&session, items * sizeof *marks, marks);
        SET_ARGUMENT(kernel, 0, out);
        assert_ok(launch(kernel, dimensions, offset, global, local));
        for (size_t i = 0; i < items; i++)
            marks[i] = expected_mark(dimensions, global, local, i);
        assert_buffer_holds(out, marks, items * sizeof *marks);
        assert_ok(clReleaseMemObject(out));
        free(marks);
    }
    assert_ok(clReleaseKernel(kernel));
}

TEST(sizes_are_checked)
{
    cl_kernel kernel = kernel_from("kernel void k(int unused) {}", "");
    size_t most = INFO(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 1, NULL, SIZES(1), NULL), CL_INVALID_KERNEL_ARGS);
    assert_ok(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){0}));
    assert_int_equal(launch(kernel, 0, NULL, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
    assert_int_equal(launch(kernel, 4, NULL, SIZES(1, 1, 1, 1), NULL), CL_INVALID_WORK_DIMENSION);
    assert_int_equal(launch(kernel, 2, NULL, SIZES(SIZE_MAX, 2), NULL),
                     CL_INVALID_GLOBAL_WORK_SIZE);
    assert_int_equal(launch(kernel, 1, SIZES(SIZE_MAX), SIZES(2), NULL), CL_INVALID_GLOBAL_OFFSET);
    assert_int_equal(launch(kernel, 1, NULL, SIZES(10), SIZES(4)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 1, NULL, SIZES(10), SIZES(0)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 1, NULL, SIZES(2 * most), SIZES(2 * most)),
                     CL_INVALID_WORK_ITEM_SIZE);
    assert_int_equal(launch(kernel, 2, NULL, SIZES(most, 2), SIZES(most, 2)),
                     CL_INVALID_WORK_GROUP_SIZE);
    assert_ok(launch(kernel, 1, NULL, SIZES(most), SIZES(most)));
    assert_ok(launch(kernel, 2, NULL, SIZES(5, 0), NULL));
    assert_ok(clFinish(session.queue));
    assert_ok(clReleaseKernel(kernel));

    kernel =
        kernel_from("__attribute__((reqd_work_group_size(2, 3, 1))) kernel void k(void) {}", "");
    assert_int_equal(launch(kernel, 2, NULL, SIZES(6, 6), SIZES(3, 2)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 1, NULL, SIZES(6), SIZES(2)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(
        INFO(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE), 6);
    assert_ok(launch(kernel, 2, NULL, SIZES(6, 6), NULL));
    assert_ok(clFinish(session.queue));
    assert_ok(clReleaseKernel(kernel));
}

/* The two arguments and the variable must not share memory. */
static const char local_source[] =
    "kernel void k(global int *out, local char *small, local long16 *large, int3 terms) {\n"
    "    local int own;\n"
    "    own = terms.x; small[0] = terms.y; large[0] = terms.z;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (out) *out += own + small[0] + large[0].s0 + (size_t)large % sizeof *large;\n"
    "}\n";

static cl_kernel local_kernel(cl_mem out, size_t large_bytes)
{
    cl_kernel kernel = kernel_from(local_source, "");
    const cl_int3 terms = {{1, 20, 300}};
    SET_ARGUMENT(kernel, 0, out);
    assert_ok(clSetKernelArg(kernel, 1, 3, NULL));
    assert_ok(clSetKernelArg(kernel, 2, large_bytes, NULL));
    SET_ARGUMENT(kernel, 3, terms);
    return kernel;
}

TEST(arguments_are_checked)
{
    cl_kernel kernel = local_kernel(NULL, sizeof(cl_long16));
    assert_int_equal(clSetKernelArg(kernel, 4, 1, ""), CL_INVALID_ARG_INDEX);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){0}), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(cl_mem), &session.queue),
                     CL_INVALID_MEM_OBJECT);
    assert_int_equal(clSetKernelArg(kernel, 1, 1, ""), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArg(kernel, 1, 0, NULL), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 3, sizeof(cl_int3), NULL), CL_INVALID_ARG_VALUE);
    assert_true(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE) >=
                3 + sizeof(cl_long16));
    assert_ok(clEnqueueTask(session.queue, kernel, NO_EVENTS));
    assert_ok(clFinish(session.queue));
    assert_ok(clReleaseKernel(kernel));
}

TEST(a_launch_keeps_the_arguments_that_it_was_given)
{
    cl_mem out = session_buffer(&session, sizeof(cl_int), &(cl_int){0});
    cl_kernel kernel = local_kernel(out, sizeof(cl_long16));
    cl_kernel clone = MADE(clCloneKernel(kernel, &status));
    cl_event gate = MADE(clCreateUserEvent(session.context, &status));
    assert_ok(clEnqueueTask(session.queue, kernel, 1, &gate, NULL));
    assert_ok(clSetKernelArg(kernel, 3, sizeof(cl_int3), &(cl_int3){{4000, 0, 0}}));
    assert_ok(clEnqueueTask(session.queue, kernel, NO_EVENTS));
    assert_ok(clEnqueueTask(session.queue, clone, NO_EVENTS));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseKernel(clone));

    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer_holds(out, &(cl_int){321 + 4000 + 321}, sizeof(cl_int));
    assert_ok(clReleaseEvent(gate));
    assert_ok(clReleaseMemObject(out));
}

TEST(a_released_argument_is_refused)
{
    cl_mem out = session_buffer(&session, sizeof(cl_int), NULL);
    cl_kernel kernel = local_kernel(out, sizeof(cl_long16));
    assert_ok(clReleaseMemObject(out));
    assert_int_equal(clEnqueueTask(session.queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    assert_ok(clReleaseKernel(kernel));
}

TEST(only_memory_that_the_system_refuses_is_out_of_resources)
{
    cl_ulong advertised = INFO(cl_ulong, clGetDeviceInfo, session.device, CL_DEVICE_LOCAL_MEM_SIZE);
    cl_mem out = session_buffer(&session, sizeof(cl_int), &(cl_int){0});
    cl_kernel kernel = local_kernel(out, SIZE_MAX);
    cl_event event;
    assert_ok(clEnqueueTask(session.queue, kernel, 0, NULL, &event));
    assert_int_equal(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(event_status(event), CL_OUT_OF_RESOURCES);
    assert_int_equal(clFinish(session.queue), CL_OUT_OF_RESOURCES);

    /* A program that asks for no event learns of it from its next blocking call. */
    cl_int value;
    assert_ok(clEnqueueTask(session.queue, kernel, NO_EVENTS));
    assert_int_equal(
        clEnqueueReadBuffer(session.queue, out, CL_TRUE, 0, sizeof value, &value, NO_EVENTS),
        CL_OUT_OF_RESOURCES);

    assert_ok(clSetKernelArg(kernel, 2, 16 * advertised, NULL));
    assert_ok(clEnqueueTask(session.queue, kernel, NO_EVENTS));
    assert_buffer_holds(out, &(cl_int){321}, sizeof(cl_int));
    assert_ok(clReleaseEvent(event));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseMemObject(out));
}

/* A launch this large may get code that keeps `sums` in registers, if its buffers are distinct. */
TEST(overlapping_arguments_see_each_others_writes)
{
    enum { ITEMS = 1 << 16, BYTES = ITEMS * sizeof(cl_int) };
    cl_kernel kernel =
        kernel_from("kernel void k(global int *sums, global const int *terms, int n) {\n"
                    "    int i = get_global_id(0);\n"
                    "    for (int j = 0; j < n; j++) sums[i] += terms[i];\n"
                    "}",
                    "");
    cl_mem whole = session_buffer(&session, 2 * BYTES, NULL), halves[2];
    for (size_t i = 0; i < 2; i++)
        halves[i] = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                           &(cl_buffer_region){i * BYTES, BYTES}, &status));
    const struct {
        cl_mem terms;
        cl_int sum;
    } cases[] = {{halves[1], 5}, {halves[0], 16}, {whole, 16}, {halves[1], 5}};

    SET_ARGUMENT(kernel, 0, halves[0]);
    assert_ok(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){4}));
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        assert_ok(clEnqueueFillBuffer(session.queue, whole, &(cl_int){1}, sizeof(cl_int), 0,
                                      2 * BYTES, NO_EVENTS));
        SET_ARGUMENT(kernel, 1, cases[i].terms);
        session_launch(&session, kernel, ITEMS, 64);
        assert_buffer_holds(whole, &cases[i].sum, sizeof(cl_int));
    }
    assert_ok(clReleaseMemObject(halves[0]) | clReleaseMemObject(halves[1]) |
              clReleaseMemObject(whole) | clReleaseKernel(kernel));
}

TEST(sub_group_queries_follow_the_required_size)
{
    cl_kernel kernel =
        kernel_from("__attribute__((intel_reqd_sub_group_size(8))) kernel void k() {}", "");
    const struct {
        cl_kernel_sub_group_info name;
        size_t inputs, input[2], answer;
    } cases[] = {
        {CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 2, {5, 7}, 8},
        {CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 2, {5, 7}, 5},
        {CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1, {3}, 24},
        {CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1, {SIZE_MAX / 8 + 2}, 0},
        {CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, {0}, 8},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_int_equal(INFO(size_t, clGetKernelSubGroupInfo, kernel, NULL, cases[i].name,
                              cases[i].inputs * sizeof(size_t), cases[i].input),
                         cases[i].answer);
    assert_int_equal(clGetKernelSubGroupInfo(kernel, NULL, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 0,
                                             NULL, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_ok(clReleaseKernel(kernel));
}

TEST(blocks_of_an_image_are_clamped_when_read_and_cut_when_written)
{
    enum { WIDTH = 10, HEIGHT = 3 };
    cl_kernel kernel =
        kernel_from("__attribute__((intel_reqd_sub_group_size(8)))"
                    "kernel void k(read_only image2d_t from, write_only image2d_t to) {"
                    "    uint2 pair = intel_sub_group_block_read2(from, (int2)(5 * 4, 2));"
                    "    intel_sub_group_block_write2(to, (int2)(3 * 4, -1), pair); }",
                    "");
    cl_uint pixels[HEIGHT][WIDTH], expected[HEIGHT][WIDTH];
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++)
            expected[y][x] = pixels[y][x] = y * WIDTH + x;
    for (unsigned x = 3; x < WIDTH; x++)
        expected[0][x] = pixels[HEIGHT - 1][min_u64(x + 2, WIDTH - 1)];
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem images[2];
    for (cl_uint i = 0; i < 2; i++) {
        images[i] = MADE(clCreateImage(session.context, CL_MEM_COPY_HOST_PTR,
                                       &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, pixels,
                                       &status));
        SET_ARGUMENT(kernel, i, images[i]);
    }
    session_launch(&session, kernel, 8, 8);
    assert_ok(clEnqueueReadImage(session.queue, images[1], CL_TRUE, SIZES(0, 0, 0),
                                 SIZES(WIDTH, HEIGHT, 1), 0, 0, pixels, NO_EVENTS));
    assert_memory_equal(pixels, expected, sizeof pixels);
    assert_ok(clReleaseMemObject(images[0]) | clReleaseMemObject(images[1]) |
              clReleaseKernel(kernel));
}

struct native_arguments {
    cl_int term;
    void *buffer;
};

static void add_natively(void *bytes)
{
    const struct native_arguments *arguments = bytes;
    *(cl_int *)arguments->buffer += arguments->term;
}

TEST(a_native_kernel_gets_pointers_to_its_buffers)
{
    cl_mem buffer = session_buffer(&session, sizeof(cl_int), &(cl_int){40});
    struct native_arguments arguments = {2, buffer};
    const void *inside = &arguments.buffer, *outside = &arguments + 1;
    assert_int_equal(clEnqueueNativeKernel(session.queue, add_natively, &arguments,
                                           sizeof arguments, 1, &buffer, &outside, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_ok(clEnqueueNativeKernel(session.queue, add_natively, &arguments, sizeof arguments, 1,
                                    &buffer, &inside, NO_EVENTS));
    assert_buffer_holds(buffer, &(cl_int){42}, sizeof(cl_int));
    assert_ok(clReleaseMemObject(buffer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_of_any_shape_runs_once),
        cmocka_unit_test(sizes_are_checked),
        cmocka_unit_test(arguments_are_checked),
        cmocka_unit_test(a_launch_keeps_the_arguments_that_it_was_given),
        cmocka_unit_test(a_released_argument_is_refused),
        cmocka_unit_test(only_memory_that_the_system_refuses_is_out_of_resources),
        cmocka_unit_test(overlapping_arguments_see_each_others_writes),
        cmocka_unit_test(sub_group_queries_follow_the_required_size),
        cmocka_unit_test(blocks_of_an_image_are_clamped_when_read_and_cut_when_written),
        cmocka_unit_test(a_native_kernel_gets_pointers_to_its_buffers),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
