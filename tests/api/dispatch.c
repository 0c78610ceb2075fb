/* The runtime as the layer meets it: through its dispatch table, and with a tracer attached. */
#include "tests/api/fixture.h"
#include "tracepoints/tracer.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <string.h>

static const cl_icd_dispatch *table(void)
{
    return *(const cl_icd_dispatch **)session.platform;
}

TEST(every_entry_is_filled)
{
    void *entries[sizeof(cl_icd_dispatch) / sizeof(void *)];
    memcpy(entries, table(), sizeof entries);
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
        assert_non_null(entries[i]);
}

/* Loaders usually catch these themselves. */
TEST(null_handles_are_refused)
{
    const cl_icd_dispatch *runtime = table();
    cl_platform_id platform;
    assert_ok(runtime->clGetPlatformIDs(1, &platform, NULL));
    assert_ptr_equal(platform, session.platform);
    assert_text("clscope", runtime->clGetPlatformInfo, NULL, CL_PLATFORM_NAME);
    assert_int_equal(runtime->clRetainDevice(NULL), CL_INVALID_DEVICE);
    assert_int_equal(runtime->clReleaseContext(NULL), CL_INVALID_CONTEXT);
    assert_int_equal(runtime->clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(runtime->clSetCommandQueueProperty(NULL, 0, CL_TRUE, NULL),
                     CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(runtime->clEnqueueTask(NULL, NULL, NO_EVENTS), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(runtime->clReleaseMemObject(NULL), CL_INVALID_MEM_OBJECT);
    assert_int_equal(runtime->clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL), CL_INVALID_PROGRAM);
    assert_int_equal(runtime->clSetKernelArg(NULL, 0, 0, NULL), CL_INVALID_KERNEL);
    assert_int_equal(runtime->clWaitForEvents(1, &(cl_event){NULL}), CL_INVALID_EVENT);
    assert_int_equal(runtime->clWaitForEvents(0, NULL), CL_INVALID_VALUE);
}

TEST(sharing_with_opengl_is_refused_with_a_status)
{
    status = CL_SUCCESS;
    assert_refused(clCreateFromGLBuffer(session.context, 0, 1, &status), CL_INVALID_CONTEXT);
    status = CL_SUCCESS;
    assert_refused(clCreateFromGLTexture(session.context, 0, 0, 0, 1, &status), CL_INVALID_CONTEXT);
    status = CL_SUCCESS;
    assert_refused(clCreateEventFromGLsyncKHR(session.context, NULL, &status), CL_INVALID_CONTEXT);
    status = CL_SUCCESS;
    assert_refused(clCreateFromEGLImageKHR(session.context, NULL, NULL, 0, NULL, &status),
                   CL_INVALID_CONTEXT);
}

enum { COMMANDS = 6, GROUPS = 512 };

static struct {
    uint64_t last_command;
    struct command_times_event times[COMMANDS + 1];
    struct work_groups_event slices[GROUPS];
    atomic_uint time_count, slice_count;
} seen;

static void record(enum event_type type, const void *fields)
{
    const struct command_times_event *times = fields;
    if (type == EVENT_command_times) {
        seen.times[times->command] = *times;
        seen.time_count++;
    } else if (type == EVENT_work_groups) {
        seen.slices[seen.slice_count++] = *(const struct work_groups_event *)fields;
    }
}

static uint64_t next_command(void)
{
    return ++seen.last_command;
}

static uint32_t first_generation(void)
{
    return 1;
}

static void attach_tracer(void)
{
    static const struct tracer tracer = {
        .emit = record, .current_command = next_command, .generation = first_generation};
    tracer_attach_function *attach =
        clGetExtensionFunctionAddressForPlatform(session.platform, TRACER_ATTACH_NAME);
    assert_false(attach("another version", &tracer));
    assert_true(attach(CLSCOPE_VERSION, &tracer));
}

TEST(each_traced_command_is_timed_before_its_wait_returns)
{
    cl_command_queue queue = session.queue;
    cl_kernel kernel =
        kernel_from("kernel void k(global int *out) { out[get_global_id(0)] = 1; }", "");
    cl_int values[GROUPS] = {0};
    cl_mem buffer = session_buffer(&session, sizeof values, NULL);
    cl_event failed = MADE(clCreateUserEvent(session.context, &status));
    SET_ARGUMENT(kernel, 0, buffer);
    assert_ok(clSetUserEventStatus(failed, -1));
    attach_tracer();

    session_launch(&session, kernel, GROUPS, 1);
    session_read(&session, buffer, sizeof values, values);
    assert_int_equal(seen.time_count, 2);
    void *mapped =
        MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, NO_EVENTS, &status));
    assert_ok(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    assert_ok(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    assert_ok(clEnqueueTask(queue, kernel, 1, &failed, NULL));
    assert_ok(clFinish(queue));
    assert_int_equal(seen.time_count, COMMANDS);

    for (int command = 1; command <= COMMANDS; command++) {
        const struct command_times_event *times = &seen.times[command];
        assert_int_equal(times->status < 0, command == COMMANDS);
        assert_in_range(times->submitted, times->queued, times->started);
        assert_in_range(times->started, times[-1].ended, times->ended);
    }
    uint64_t groups = 0;
    for (unsigned i = 0; i < seen.slice_count; i++) {
        assert_true(seen.slices[i].begin >= seen.times[1].started &&
                    seen.slices[i].end <= seen.times[1].ended);
        groups += seen.slices[i].groups;
    }
    assert_int_equal(groups, GROUPS);
    assert_ok(clReleaseEvent(failed) | clReleaseMemObject(buffer) | clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_entry_is_filled),
        cmocka_unit_test(null_handles_are_refused),
        cmocka_unit_test(sharing_with_opengl_is_refused_with_a_status),
        cmocka_unit_test(each_traced_command_is_timed_before_its_wait_returns),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
