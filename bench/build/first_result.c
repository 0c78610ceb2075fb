/* Prints the milliseconds from a program's first OpenCL call to the result of its first launch.
 * The program has a `kernel void first(global const float *in, global float *out)` that gives 1 for
 * an input of ones. */
#include "examples/session.h"
#include "support/files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 16384, LOCAL_SIZE = 64 };

int main(int argc, char **argv)
{
    char *source = argc == 2 ? read_file(argv[1], NULL) : NULL;
    if (!source) {
        fputs("usage: first_result FILE.cl\n", stderr);
        return 2;
    }
    static float values[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        values[i] = 1;

    double start = seconds_now();
    struct session session = session_open(0);
    cl_program program = session_program(&session, source, "");
    cl_kernel kernel = session_kernel(program, "first");
    cl_mem in = session_buffer(&session, sizeof values, values);
    cl_mem out = session_buffer(&session, sizeof values, NULL);
    SET_ARGUMENT(kernel, 0, in);
    SET_ARGUMENT(kernel, 1, out);
    session_launch(&session, kernel, ITEMS, LOCAL_SIZE);
    session_read(&session, out, sizeof values, values);
    double seconds = seconds_now() - start;

    free(source);
    for (int i = 0; i < ITEMS; i++) {
        if (!(fabsf(values[i] - 1) < 1e-3F)) {
            fprintf(stderr, "item %d is %g, not 1\n", i, values[i]);
            return EXIT_FAILURE;
        }
    }
    printf("%.3f\n", 1e3 * seconds);
    return EXIT_SUCCESS;
}
