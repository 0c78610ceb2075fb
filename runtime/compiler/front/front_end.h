/* Runs clang on OpenCL C. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/core/tool.h"
#include "runtime/compiler/front/options.h"

/* Starts a clang that waits for its work. */
void front_end_start(struct tool *clang);

/* Compiles the request's source into compilation->module, and adds the files that it read to the
 * reply. */
bool front_end_compile(struct compilation *compilation, struct tool *clang,
                       const struct bundle *request, const struct options *options,
                       struct bundle *reply);
