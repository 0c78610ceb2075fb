/* Runs clang on OpenCL C. */
#pragma once

#include "runtime/compiler/compilation.h"
#include "runtime/compiler/options.h"
#include "runtime/compiler/tool.h"

/* Starts a clang that waits for its work. */
void front_end_start(struct tool *clang);

/* Compiles the request's source into compilation->module, and adds the files that it read to the
 * reply. */
bool front_end_compile(struct compilation *compilation, struct tool *clang,
                       const struct bundle *request, const struct options *options,
                       struct bundle *reply);
