/* Which values outlive a barrier. Each barrier must be the first instruction of its block. */
#pragma once

#include "runtime/compiler/core/body.h"

/* The blocks that start with a barrier and at whose start the value is live. */
GPtrArray *barriers_crossed(LLVMValueRef value);

bool crosses_barrier(LLVMValueRef value);
