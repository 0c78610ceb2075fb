/* For code that runs on the threads of someone else's program. */
#pragma once

#include <errno.h>
#include <pthread.h>

/* Reached with no function call. A library that is loaded late gets such variables from a reserve
 * of a few hundred bytes, so keep them small. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define LIBRARY_WIDE extern __attribute__((visibility("hidden")))

/* Brackets system calls of our own, which must neither change errno nor be where the program's
 * thread is cancelled. */
struct undisturbed {
    int error;
    int cancel_state;
};

static inline struct undisturbed undisturbed_begin(void)
{
    struct undisturbed program = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &program.cancel_state);
    return program;
}

static inline void undisturbed_end(struct undisturbed program)
{
    pthread_setcancelstate(program.cancel_state, NULL);
    errno = program.error;
}
