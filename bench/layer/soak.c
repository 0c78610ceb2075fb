/* Builds, launches and transfers on threads that come and go, at a gentle pace. Prints the
 * process's memory and descriptors as it goes, and at the end the launches that a trace must hold.
 *
 * usage: soak SECONDS */
#include "examples/session.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 16, LAUNCHES = 100, ITEMS = 256, VARIANTS = 4, PAUSE_US = 250000, REPORTS = 10 };

static struct session shared;
static atomic_long launches, builds;

static void *visit(void *unused)
{
    char options[32];
    snprintf(options, sizeof options, "-DSTEP=%ld", builds++ % VARIANTS);
    struct session own = shared;
    own.queue = clCreateCommandQueue(shared.context, shared.device, 0, NULL);
    cl_program program = session_program(
        &own, "kernel void add(global int *n) { n[get_global_id(0)] += STEP; }", options);
    cl_int numbers[ITEMS] = {0};
    cl_mem buffer = session_buffer(&own, sizeof numbers, numbers);
    cl_kernel kernel = session_kernel(program, "add");
    for (int i = 0; i < LAUNCHES; i++, launches++) {
        cl_event event;
        SET_ARGUMENT(kernel, 0, buffer);
        CHECK(clEnqueueNDRangeKernel(own.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){64}, 0,
                                     NULL, &event));
        CHECK(clReleaseEvent(event));
    }
    session_read(&own, buffer, sizeof numbers, numbers);
    CHECK(clReleaseKernel(kernel) || clReleaseMemObject(buffer) || clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(own.queue));
    return unused;
}

static long resident_kib(void)
{
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && !kib && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmRSS:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return kib;
}

static int descriptor_count(void)
{
    int count = -3; /* ".", ".." and the listing's own */
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

int main(int count, char **words)
{
    double seconds = count > 1 ? strtod(words[1], NULL) : 600, begin = seconds_now();
    shared = session_open(0);
    for (int report = 1; report <= REPORTS; report++) {
        do {
            pthread_t threads[THREADS];
            for (int i = 0; i < THREADS; i++)
                pthread_create(&threads[i], NULL, visit, NULL);
            for (int i = 0; i < THREADS; i++)
                pthread_join(threads[i], NULL);
            usleep(PAUSE_US);
        } while (seconds_now() - begin < seconds * report / REPORTS);
        printf("%4.0f s: %ld KiB resident, %d descriptors, %ld builds, %ld launches\n",
               seconds_now() - begin, resident_kib(), descriptor_count(), (long)builds,
               (long)launches);
        fflush(stdout);
    }
    session_close(&shared);
    return 0;
}
