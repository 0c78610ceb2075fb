/* The second front end: runs the Khronos translator on SPIR-V. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/front/options.h"

/* Translates the request's module into compilation->module, in the form that clang's output has. */
bool spirv_compile(struct compilation *compilation, const struct bundle *request,
                   const struct options *options, struct bundle *reply);
