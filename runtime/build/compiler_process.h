/* Runs clscope-cc, unseen by the program. */
#pragma once

#include "runtime/compiler/protocol/protocol.h"

#include <limits.h>

bool compiler_path(char path[PATH_MAX]);

/* Gives the compiler's reply, with a RECORD_LOG added and still to be sealed. When the compiler is
 * missing, crashes or runs away, the reply has only a log that says so. */
void compiler_run(const struct bundle *request, struct bundle *reply);
