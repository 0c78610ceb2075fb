/* Reverses the bytes of 64-bit words on the device, and beside it on the host. */
#include "examples/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 1 << 20, BYTES = WORDS * sizeof(uint64_t) };

static const char source[] = "kernel void byte_swap(global ulong *words)\n"
                             "{\n"
                             "    size_t i = get_global_id(0);\n"
                             "    words[i] = as_ulong(as_uchar8(words[i]).s76543210);\n"
                             "}\n";

int main(void)
{
    uint64_t *on_host = allocate(BYTES);
    uint64_t *from_device = allocate(BYTES);
    for (size_t i = 0; i < WORDS; i++)
        on_host[i] = 0x0123456789abcdef * (i + 1);
    printf("word    %016" PRIx64 "\n", on_host[0]);

    struct session session = session_open(0);
    cl_program program = session_program(&session, source, "");
    cl_kernel kernel = session_kernel(program, "byte_swap");
    cl_mem words = session_buffer(&session, BYTES, on_host);
    SET_ARGUMENT(kernel, 0, words);

    /* Two swaps undo each other, and keep the driver's start-up out of the time. */
    session_launch(&session, kernel, WORDS, 0);
    session_launch(&session, kernel, WORDS, 0);
    CHECK(clFinish(session.queue));

    double start = seconds_now();
    session_launch(&session, kernel, WORDS, 0);
    CHECK(clFinish(session.queue));
    double device_seconds = seconds_now() - start;
    session_read(&session, words, BYTES, from_device);

    start = seconds_now();
    for (size_t i = 0; i < WORDS; i++)
        on_host[i] = __builtin_bswap64(on_host[i]);
    double host_seconds = seconds_now() - start;

    printf("device  %016" PRIx64 "  %.3f ms\n", from_device[0], device_seconds * 1e3);
    printf("host    %016" PRIx64 "  %.3f ms\n", on_host[0], host_seconds * 1e3);
    int agree = memcmp(on_host, from_device, BYTES) == 0;
    printf("the %d words %s\n", WORDS, agree ? "agree" : "differ");

    CHECK(clReleaseMemObject(words));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    free(on_host);
    free(from_device);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
