/* Starting clang takes longer than compiling a small source. So once a program has built several,
 * a compiler for its next one starts on another CPU, and waits a little while. */
#pragma once

#include "runtime/build/compiler_process.h"

/* As compiler_start, for a source. */
struct compiler *standby_take(const struct toolchain *toolchain);
