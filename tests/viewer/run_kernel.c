/* run_kernel FILE OPTIONS GLOBAL LOCAL MILLISECONDS: launches `kernel void work(global float *)`
 * again and again, until the process has used that much CPU time. */
#include "examples/session.h"
#include "support/files.h"

#include <stdlib.h>
#include <time.h>

int main(int count, char **words)
{
    char *source = count == 6 ? read_file(words[1], NULL) : NULL;
    if (!source)
        return 2;
    size_t global = strtoul(words[3], NULL, 10), local = strtoul(words[4], NULL, 10);
    struct session session = session_open(0);
    cl_program program = session_program(&session, source, words[2]);
    cl_kernel kernel = session_kernel(program, "work");
    float *zeros = allocate(global * sizeof *zeros);
    cl_mem data = session_buffer(&session, global * sizeof *zeros, zeros);
    SET_ARGUMENT(kernel, 0, data);

    clock_t end = clock() + strtol(words[5], NULL, 10) * (CLOCKS_PER_SEC / 1000);
    do {
        session_launch(&session, kernel, global, local);
        CHECK(clFinish(session.queue));
    } while (clock() < end);

    CHECK(clReleaseMemObject(data));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    free(zeros);
    free(source);
    return 0;
}
