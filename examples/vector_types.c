/* Passes the host's vector types to a kernel, and reads them through .x, .lo and .hi on both sides.
 * It is both C11 and C++11. Under -std=c++11 the OpenCL headers hide those names unless
 * -U__STRICT_ANSI__ is given too; docs/examples.md says why. */
#include "examples/session.h"

#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "kernel void pick(int2 pair, float4 quad, long16 row, global long4 *picked)\n"
    "{\n"
    "    *picked = (long4)(pair.x, (long)quad.hi.x, row.lo.hi.x, row.hi.hi.hi.y);\n"
    "}\n";

int main(void)
{
    cl_int2 pair = {{11, 12}};
    cl_float4 quad = {{21.0f, 22.0f, 23.0f, 24.0f}};
    cl_long16 row;
    for (int i = 0; i < 16; i++)
        row.s[i] = 10000000000 + i;

    struct session session = session_open(0);
    cl_program program = session_program(&session, source, "");
    cl_kernel kernel = session_kernel(program, "pick");
    cl_mem picked = session_buffer(&session, sizeof(cl_long4), NULL);
    SET_ARGUMENT(kernel, 0, pair);
    SET_ARGUMENT(kernel, 1, quad);
    SET_ARGUMENT(kernel, 2, row);
    SET_ARGUMENT(kernel, 3, picked);
    session_launch(&session, kernel, 1, 1);

    cl_long4 device;
    session_read(&session, picked, sizeof device, &device);
    cl_long4 host = {{pair.x, (cl_long)quad.hi.x, row.lo.hi.x, row.hi.hi.hi.y}};
    const char *names[] = {"pair.x", "quad.hi.x", "row.lo.hi.x", "row.hi.hi.hi.y"};

    int differences = 0;
    printf("%-14s %12s %12s\n", "", "host", "device");
    for (int i = 0; i < 4; i++) {
        printf("%-14s %12lld %12lld\n", names[i], (long long)host.s[i], (long long)device.s[i]);
        differences += host.s[i] != device.s[i];
    }

    CHECK(clReleaseMemObject(picked));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    return differences ? EXIT_FAILURE : EXIT_SUCCESS;
}
