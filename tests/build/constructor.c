/* A library that launches a kernel while it is being loaded, when no other thread can load code. */
#include "examples/session.h"

#include <stdio.h>

__attribute__((constructor)) static void launch_while_loading(void)
{
    struct session session = session_open(0);
    cl_program program =
        session_program(&session,
                        "#define KERNEL(n) kernel void k##n(global int *out) { *out = n; }\n"
                        "KERNEL(1) KERNEL(2) KERNEL(3) KERNEL(4)",
                        "");
    cl_kernel kernel = session_kernel(program, "k4");
    cl_int answer;
    cl_mem out = session_buffer(&session, sizeof answer, NULL);
    SET_ARGUMENT(kernel, 0, out);
    session_launch(&session, kernel, 1, 1);
    session_read(&session, out, sizeof answer, &answer);
    printf("%d\n", answer);
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    session_close(&session);
}
