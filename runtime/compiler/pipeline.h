#pragma once

#include "runtime/compiler/protocol.h"

/* Takes the process's one request through every step. It fills in the reply, and leaves it to be
 * sealed. `dump_folder` may be NULL. */
enum build_outcome pipeline_run(const struct bundle *request, struct bundle *reply,
                                const char *dump_folder);
