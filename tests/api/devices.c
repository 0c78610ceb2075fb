/* The platform, its queries, and contexts and queues, with both drivers as devices. */
#include "tests/api/fixture.h"

#include <stdlib.h>

__attribute__((constructor)) static void select_both_drivers(void)
{
    setenv("CLSCOPE_DEVICES", "pthread,basic", 1);
}

static cl_int find_devices(cl_device_type type, cl_uint *count)
{
    return clGetDeviceIDs(session.platform, type, 0, NULL, count);
}

TEST(every_device_is_a_cpu)
{
    cl_uint count;
    assert_text("clscope", clGetPlatformInfo, session.platform, CL_PLATFORM_NAME);
    assert_int_equal(INFO(cl_device_type, clGetDeviceInfo, session.device, CL_DEVICE_TYPE),
                     CL_DEVICE_TYPE_CPU);
    assert_ok(find_devices(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, &count));
    assert_int_equal(count, 2);
    assert_ok(find_devices(CL_DEVICE_TYPE_DEFAULT, &count));
    assert_int_equal(count, 1);
    assert_int_equal(find_devices(CL_DEVICE_TYPE_GPU, &count), CL_DEVICE_NOT_FOUND);
    assert_int_equal(find_devices(0, &count), CL_INVALID_DEVICE_TYPE);
}

TEST(every_device_query_is_answered_and_guards_its_size)
{
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
         name++) {
        if (name == 0x105f || (name >= 0x106a && name <= 0x106e)) /* OpenCL leaves these unused */
            continue;
        size_t size;
        assert_ok(clGetDeviceInfo(session.device, name, 0, NULL, &size));
        void *value = allocate(size);
        assert_ok(clGetDeviceInfo(session.device, name, size, value, NULL));
        if (size)
            assert_int_equal(clGetDeviceInfo(session.device, name, size - 1, value, NULL),
                             CL_INVALID_VALUE);
        free(value);
    }
    assert_int_equal(clGetDeviceInfo(session.device, CL_PLATFORM_NAME, 0, NULL, NULL),
                     CL_INVALID_VALUE);
}

TEST(absent_features_say_so)
{
    assert_false(INFO(cl_bool, clGetDeviceInfo, session.device, CL_DEVICE_PIPE_SUPPORT));
    assert_refused(clCreatePipe(session.context, 0, 4, 4, NULL, &status), CL_INVALID_OPERATION);
}

static cl_command_queue queue_from_list(const cl_queue_properties *list)
{
    return clCreateCommandQueueWithProperties(session.context, session.device, list, &status);
}

TEST(queue_properties_are_checked_and_kept)
{
    const cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    const cl_queue_properties twice[] = {CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0};
    const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    assert_refused(queue_from_list(on_device), CL_INVALID_QUEUE_PROPERTIES);
    assert_refused(queue_from_list(twice), CL_INVALID_VALUE);
    cl_command_queue queue = MADE(queue_from_list(profiling));
    cl_queue_properties kept[3];
    assert_ok(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof kept, kept, NULL));
    assert_memory_equal(kept, profiling, sizeof kept);
    assert_ok(clReleaseCommandQueue(queue));
}

static void note_destruction(cl_context context, void *destroyed)
{
    (void)context;
    *(bool *)destroyed = true;
}

TEST(a_context_lasts_as_long_as_its_objects)
{
    const cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM,
                                             (cl_context_properties)session.platform, 1, 1, 0};
    assert_refused(clCreateContext(unknown, 1, &session.device, NULL, NULL, &status),
                   CL_INVALID_PROPERTY);
    const cl_device_id repeated[] = {session.device, session.device};
    cl_context context = MADE(clCreateContext(NULL, 2, repeated, NULL, NULL, &status));
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);

    bool destroyed = false;
    assert_ok(clSetContextDestructorCallback(context, note_destruction, &destroyed));
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 1, NULL, &status));
    assert_ok(clReleaseContext(context));
    assert_int_equal(clReleaseContext(context), CL_INVALID_CONTEXT);
    assert_false(destroyed);
    assert_ok(clReleaseMemObject(buffer));
    assert_true(destroyed);
}

TEST(two_devices_share_buffers_events_and_kernels)
{
    enum { ITEMS = 64, TURNS = 20 };
    cl_device_id devices[2];
    assert_ok(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    assert_refused(clCreateCommandQueue(session.context, devices[1], 0, &status),
                   CL_INVALID_DEVICE);
    struct session both = {.device = devices[0],
                           .context = MADE(clCreateContext(NULL, 2, devices, NULL, NULL, &status))};
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++)
        queues[i] = MADE(clCreateCommandQueue(both.context, devices[i], 0, &status));
    cl_program program = session_program(&both,
                                         "kernel void k(global uint *x, uint turn) { "
                                         "x[get_global_id(0)] = x[get_global_id(0)] * 3 + turn; }",
                                         "");
    cl_kernel kernel = session_kernel(program, "k");
    assert_int_equal(clEnqueueTask(queues[1], kernel, NO_EVENTS), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clBuildProgram(program, 1, &devices[1], "", NULL, NULL));
    kernel = session_kernel(program, "k");

    cl_uint values[ITEMS] = {0}, expected = 0;
    cl_mem buffer = session_buffer(&both, sizeof values, values);
    cl_event events[TURNS];
    SET_ARGUMENT(kernel, 0, buffer);
    for (cl_uint turn = 0; turn < TURNS; turn++) {
        SET_ARGUMENT(kernel, 1, turn);
        assert_ok(clEnqueueNDRangeKernel(queues[turn % 2], kernel, 1, NULL, SIZES(ITEMS), NULL,
                                         turn > 0, turn ? &events[turn - 1] : NULL, &events[turn]));
        expected = expected * 3 + turn;
    }
    assert_ok(clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, 0, sizeof values, values, TURNS,
                                  events, NULL));
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(values[i], expected);

    for (int turn = 0; turn < TURNS; turn++)
        assert_ok(clReleaseEvent(events[turn]));
    assert_ok(clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseProgram(program));
    assert_ok(clReleaseCommandQueue(queues[0]) | clReleaseCommandQueue(queues[1]) |
              clReleaseContext(both.context));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_device_is_a_cpu),
        cmocka_unit_test(every_device_query_is_answered_and_guards_its_size),
        cmocka_unit_test(absent_features_say_so),
        cmocka_unit_test(queue_properties_are_checked_and_kept),
        cmocka_unit_test(a_context_lasts_as_long_as_its_objects),
        cmocka_unit_test(two_devices_share_buffers_events_and_kernels),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
