/* Finds the code for one launch, which may have to wait for the compiler. */
#pragma once

#include "runtime/build/executable.h"

struct launch_code {
    /* Set by the caller. */
    struct kernel_set *kernels;
    size_t index;
    struct kernel_launch *launch;
    unsigned workers; /* to choose the local size for, or 0 if the launch has one */
    /* Called on another thread, if launch_code_find() returned false. */
    void (*found)(struct launch_code *search);

    /* The result. */
    const struct kernel_code *code; /* NULL if it could not be generated */
    const char *log;                /* why not, for the first launch that is told */
    struct variant *better;         /* NULL, or specialised code that is not ready yet */

    struct compile_waiter waiter;
};

/* The generic code's description, if the code is loaded or in the cache. Otherwise it is NULL. */
const struct kernel_info *launch_code_peek(struct kernel_set *kernels, size_t index);

/* Follows launch_code_peek(). Returns true if the result is there at once. The launch then has its
 * local size. This allocates nothing from the second launch of a shape on. */
bool launch_code_find(struct launch_code *search);

/* For a launch with `better` set. The first is called as it starts, and switches to that code if it
 * has become ready. If not, the second is called with the launch's duration. */
void launch_code_update(struct launch_code *search);
void launch_code_count(const struct launch_code *search, uint64_t ns);
