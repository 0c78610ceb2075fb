/* Child processes that the host program cannot see: it gets no SIGCHLD for them, its wait() does
 * not return them, and no pthread_atfork handler runs. */
#pragma once

#include <stdbool.h>

/* The name of the process that waits for such a child. It shares the program's memory, and outlives
 * the program until the child has ended. */
#define GO_BETWEEN_NAME "clscope/spawn"

struct child;

/* Runs argv[0], a path, with default signal actions and in a process group of its own, which the
 * terminal's Ctrl-C does not reach. `descriptors` become its stdin, stdout and stderr (-1 for
 * /dev/null), and it inherits no others. It gets the program's environment, but for LD_PRELOAD.
 * Returns NULL with errno set on failure. */
struct child *child_start(const char *const *argv, const int descriptors[3]);

/* A copy of that environment, in one block that the caller frees, or NULL. A thread of our own must
 * use such a copy, because the program may call setenv at any time. */
char **child_environment(void);
struct child *child_start_in(const char *const *argv, const int descriptors[3],
                             char *const *environment);

/* Kills the child and all that it started. It must still be waited for. */
void child_kill(struct child *child);

/* Waits for the child, frees it and returns its wait status, or -1 if that was lost. */
int child_wait(struct child *child);
