/* A library that waits for its launches while it is being unloaded, when no other thread can load
 * code. */
#include "examples/session.h"

#include <stdio.h>

enum { KERNELS = 3 };

static struct session session;
static cl_mem out;
static cl_event gate; /* holds the launches back until the destructor runs */

__attribute__((visibility("default"))) void start(void);

void start(void)
{
    static const char *const names[KERNELS] = {"k1", "k2", "k4"};
    session = session_open(0);
    cl_program program =
        session_program(&session,
                        "#define KERNEL(n) kernel void k##n(global int *sum) { *sum += n; }\n"
                        "KERNEL(1) KERNEL(2) KERNEL(3) KERNEL(4)",
                        "");
    out = session_buffer(&session, sizeof(cl_int), &(cl_int){0});
    gate = clCreateUserEvent(session.context, NULL);
    CHECK(clEnqueueBarrierWithWaitList(session.queue, 1, &gate, NULL));
    for (int i = 0; i < KERNELS; i++) {
        cl_kernel kernel = session_kernel(program, names[i]);
        SET_ARGUMENT(kernel, 0, out);
        session_launch(&session, kernel, 1, 1);
        CHECK(clReleaseKernel(kernel));
    }
    CHECK(clReleaseProgram(program));
}

__attribute__((destructor)) static void wait_while_unloading(void)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    cl_int sum;
    session_read(&session, out, sizeof sum, &sum);
    printf("%d\n", sum);
    CHECK(clReleaseMemObject(out));
    session_close(&session);
}
