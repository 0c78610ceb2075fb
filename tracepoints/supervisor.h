/* `clscope run` opens the recording's files for processes that cannot, as after setuid or chroot.
 * They ask through a socket of the abstract namespace, which needs no path and no permission. Only
 * those that know a secret from the program's environment are served. */
#pragma once

#define SUPERVISOR_VARIABLE "CLSCOPE_SUPERVISOR"

struct supervisor;

/* Serves on a thread of its own. The path must last. Returns NULL on failure. */
struct supervisor *supervisor_start(const char *directory);

/* The value for SUPERVISOR_VARIABLE. */
const char *supervisor_address(const struct supervisor *supervisor);

/* Takes NULL too. */
void supervisor_stop(struct supervisor *supervisor);

/* For a traced process. Notes the variable, which the program may later remove. */
void supervisor_find(void);

/* Like open() for reading and writing, where `flags` may hold O_CREAT and O_EXCL. A new file is
 * private to its owner. If the path is out of reach, the supervisor is asked. */
int supervised_open(const char *path, int flags);
