#include "tests/layer/clients/work.h"

#include <stdio.h>
#include <string.h>

struct work work_open(cl_command_queue_properties properties)
{
    struct work work = {.session = session_open(properties)};
    work.program =
        session_program(&work.session,
                        "kernel void increment(global int *n) { n[get_global_id(0)]++; }\n"
                        "kernel void decrement(global int *n) { n[get_global_id(0)]--; }\n"
                        "kernel void spin(volatile global int *n) { while (!*n); }\n",
                        "-DUNUSED=1");
    work.kernel = session_kernel(work.program, "increment");
    work.buffer = session_buffer(&work.session, WORK_BYTES, (cl_int[WORK_ITEMS]){0});
    SET_ARGUMENT(work.kernel, 0, work.buffer);
    return work;
}

void work_close(struct work *work)
{
    CHECK(clReleaseMemObject(work->buffer));
    CHECK(clReleaseKernel(work->kernel));
    CHECK(clReleaseProgram(work->program));
    session_close(&work->session);
}

void work_launch(const struct work *work, cl_command_queue queue, cl_event after, cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(queue, work->kernel, 1, NULL, &(size_t){WORK_ITEMS}, &(size_t){64},
                                 after != NULL, after ? &after : NULL, event));
}

void work_round(const struct work *work)
{
    cl_int numbers[WORK_ITEMS] = {0};
    CHECK(clEnqueueWriteBuffer(work->session.queue, work->buffer, CL_FALSE, 0, WORK_BYTES, numbers,
                               0, NULL, NULL));
    for (int i = 0; i < WORK_LAUNCHES; i++)
        work_launch(work, work->session.queue, NULL, NULL);
    session_read(&work->session, work->buffer, WORK_BYTES, numbers);
}

void work_whole(void)
{
    struct work work = work_open(0);
    work_round(&work);
    work_close(&work);
}

int scenario_run(const struct scenario *scenarios, char **words)
{
    for (; words[1] && scenarios->name; scenarios++) {
        if (strcmp(words[1], scenarios->name) == 0) {
            scenarios->run();
            return 0;
        }
    }
    fprintf(stderr, "%s: no such scenario\n", words[0]);
    return 2;
}
