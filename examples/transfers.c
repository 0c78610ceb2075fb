/* Passes data from the host to the device and back, and prints the bandwidth of each leg. */
#include "examples/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 32 << 20, REPEATS = 8 };

struct route {
    cl_command_queue queue;
    unsigned char *original, *staged, *returned;
    cl_mem first, second;
};

static void host_to_host(const struct route *route)
{
    memcpy(route->staged, route->original, BYTES);
}

static void host_to_device(const struct route *route)
{
    CHECK(clEnqueueWriteBuffer(route->queue, route->first, CL_TRUE, 0, BYTES, route->staged, 0,
                               NULL, NULL));
}

static void device_to_device(const struct route *route)
{
    CHECK(
        clEnqueueCopyBuffer(route->queue, route->first, route->second, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clFinish(route->queue));
}

static void device_to_host(const struct route *route)
{
    CHECK(clEnqueueReadBuffer(route->queue, route->second, CL_TRUE, 0, BYTES, route->returned, 0,
                              NULL, NULL));
}

/* Takes the best time, because the first pass also pays for page faults. */
static void measure(const char *name, void (*leg)(const struct route *), const struct route *route)
{
    double best = 0;
    for (int i = 0; i < REPEATS; i++) {
        double start = seconds_now();
        leg(route);
        double seconds = seconds_now() - start;
        if (i == 0 || seconds < best)
            best = seconds;
    }
    printf("%-17s %6.1f GB/s\n", name, BYTES / best * 1e-9);
}

int main(void)
{
    struct session session = session_open(0);
    struct route route = {
        .queue = session.queue,
        .original = allocate(BYTES),
        .staged = allocate(BYTES),
        .returned = allocate(BYTES),
        .first = session_buffer(&session, BYTES, NULL),
        .second = session_buffer(&session, BYTES, NULL),
    };
    for (size_t i = 0; i < BYTES; i++)
        route.original[i] = (unsigned char)(i % 251);

    measure("host to host", host_to_host, &route);
    measure("host to device", host_to_device, &route);
    measure("device to device", device_to_device, &route);
    measure("device to host", device_to_host, &route);

    int intact = memcmp(route.original, route.returned, BYTES) == 0;
    puts(intact ? "the data came back intact" : "the data came back changed");

    CHECK(clReleaseMemObject(route.first));
    CHECK(clReleaseMemObject(route.second));
    free(route.original);
    free(route.staged);
    free(route.returned);
    session_close(&session);
    return intact ? EXIT_SUCCESS : EXIT_FAILURE;
}
