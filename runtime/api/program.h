#pragma once

#include "runtime/api/context.h"

/* What a program is on one device. */
struct build {
    cl_build_status status;
    char *options;
    char *log;
    struct executable *executable; /* the result, or the binary that the program was made from */
    /* One for each kernel, made with its first cl_kernel. Some programs make a new cl_kernel for
     * each launch, and the driver should not have to learn again. */
    struct kernel_history **histories;
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum { PROGRAM_FROM_SOURCE, PROGRAM_FROM_BINARY, PROGRAM_FROM_LINK } origin;
    char *source;
    struct device_list devices;

    atomic_uint kernel_count; /* leaves 0 only under the lock */

    /* Guards what follows. It is not held during a build, but may be while a new kernel's code is
     * generated, so no worker takes it. While there are kernels, the executables do not change, and
     * a launch reads them without it. */
    pthread_mutex_t lock;
    struct build builds[MAX_DEVICES]; /* in the order of `devices` */
    bool building;
    bool hides_argument_info;
};

extern const struct object_type program_type;

cl_program program_create(cl_context context, const struct device_list *devices);

/* Releases the executable and what was learnt about its kernels. */
void build_clear(struct build *build);

bool build_can_run(const struct build *build);

/* The executable of the first device that can run the program, or NULL. Needs the lock. */
const struct executable *program_runnable(cl_program program);
