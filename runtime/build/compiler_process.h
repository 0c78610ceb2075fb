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

/* Gives the compiler's reply, with a RECORD_LOG added and still to be sealed. When the compiler is
 * missing, crashes, runs away or is cancelled, the reply has only a log that says so. `cancelled`
 * may be NULL. */
void compiler_run(const struct toolchain *toolchain, const struct bundle *request,
                  const atomic_bool *cancelled, struct bundle *reply);

/* Ends the runs whose `cancelled` has been set, without waiting for them. */
void compilers_stop_cancelled(void);
