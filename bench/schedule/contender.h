/* A process that launches kernels on the built-in runtime under its own settings. Contenders take
 * short turns, so that the machine's noise falls on all of them alike. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum pattern {
    PATTERN_EVEN,
    PATTERN_RISING,
    PATTERN_SCATTERED,
    PATTERN_STREAM,  /* reads and writes 512 bytes for each group */
    PATTERN_THREADS, /* no OpenCL: plain pinned threads, as many as CLSCOPE_THREADS, share the work
                      */
};

struct workload {
    enum pattern pattern;
    size_t groups;
    int steps; /* of a chain of multiplications, in a group of average cost */
    int launches;
    int pipelined; /* waits once, after the last launch */
};

struct contender {
    pid_t process;
    int requests, answers;
};

/* `settings` are such as "CLSCOPE_SCHEDULER=static", and end with NULL. */
#define CONTENDER(...) contender_start((const char *const[]){__VA_ARGS__, NULL})
struct contender contender_start(const char *const *settings);
void contenders_stop(const struct contender *contenders, size_t count);

/* Gives each contender's median time for a launch in nanoseconds, by the program's own clock, and
 * the median of its time over the first contender's in the same round. */
struct result {
    double ns, ratio;
};
void contenders_race(const struct contender *contenders, size_t count, struct workload workload,
                     int rounds, struct result *results);

/* The path of a file such as "lib/libclscope.so" in this build. */
const char *built_file(const char *relative);

int usable_cpus(void);
