/* Runs clscope-cc, unseen by the program. */
#pragma once

#include "runtime/compiler/protocol/protocol.h"

#include <stdatomic.h>

/* All that compiling takes from the environment. It is read on the program's thread, because the
 * program may call setenv while a thread of ours compiles. */
struct toolchain {
    /* Changes when clscope-cc or clang does. It is 0 when either is missing. */
    uint64_t fingerprint;
    uint64_t limit_seconds;
    char **environment;
};

/* Fails only when memory runs out. */
bool toolchain_read(struct toolchain *toolchain);
void toolchain_free(struct toolchain *toolchain);

/* A process that answers one request. */
struct compiler;

/* `cancelled` may be NULL. The result is NULL only when memory runs out. */
struct compiler *compiler_start(const struct toolchain *toolchain, bool is_for_source,
                                const atomic_bool *cancelled);

/* Whether it has started, and is still alive. */
bool compiler_is_waiting(const struct compiler *compiler);

void compiler_discard(struct compiler *compiler);

/* Takes the compiler over, which may be NULL, and gives its reply, with a RECORD_LOG added and
 * still to be sealed. When the compiler is missing, crashes, runs away or is cancelled, the reply
 * has only a log that says so. Returns false if the program closed its sockets, so that another
 * compiler may succeed. */
bool compiler_finish(struct compiler *compiler, const struct toolchain *toolchain,
                     const struct bundle *request, struct bundle *reply);

/* Ends the runs whose `cancelled` has been set, without waiting for them. */
void compilers_stop_cancelled(void);
