#pragma once

#include "runtime/compiler/core/compilation.h"

/* Builds the address of the running struct kernel_launch. */
LLVMValueRef build_launch(const struct compilation *compilation, LLVMBuilderRef builder);
