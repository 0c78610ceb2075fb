#pragma once

#include <pthread.h>
#include <stddef.h>

/* Starts a named thread on which the program's signals are blocked, so that they still reach the
 * program's own threads. `stack_bytes` may be 0 for the default. Returns 0 or an error number. */
int thread_start(pthread_t *thread, const char *name, size_t stack_bytes, void *(*run)(void *),
                 void *argument);
