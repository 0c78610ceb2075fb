/* Calls the program's functions with the affinity, policy and signal mask of the thread that
 * registered them.
 *
 * Workers never call them: an ordinary thread cannot take on every priority and then drop it again.
 * Instead, the registering thread starts a callback thread, which inherits its scheduling. Threads
 * that are scheduled alike share their callback threads. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct callback_threads;

/* Callbacks that are posted to one sequence run one at a time, in order. It starts zeroed. */
struct callback_sequence {
    struct callback *first, *last;
};

struct callback {
    void (*call)(struct callback *callback); /* calls the program */
    /* Follows a posted call, with signals blocked again. It may free the callback. */
    void (*returned)(struct callback *callback);

    struct callback_threads *threads;
    struct callback_sequence *sequence;
    struct callback *next_ready, *next_in_sequence;
    sigset_t blocked;
};

/* For the registering thread, once the two functions are set. Fails if no thread can be started.
 * A registered callback must be posted, run in place or cancelled. */
bool callback_register(struct callback *callback);
void callback_cancel(struct callback *callback);

/* Hands it to a callback thread. `sequence` may be NULL, and must last until `returned`. Any lock
 * may be held. */
void callback_post(struct callback *callback, struct callback_sequence *sequence);

/* Makes the call on this thread, without `returned`. Returns false, having done nothing, if the
 * thread has another priority or is nested in too many callbacks. */
bool callback_run_in_place(struct callback *callback);

/* Whether this thread is inside a callback, where it must not wait for callbacks. */
bool callback_is_running(void);
