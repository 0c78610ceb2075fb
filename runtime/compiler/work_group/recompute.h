#pragma once

#include "runtime/compiler/work_group/body.h"

/* Builds indices and addresses again where they are used, from the work-item's ids and values that
 * the group shares. They then need no room at barriers, and their strides stay in sight. */
void recompute_across_barriers(const struct flow *flow,
                               bool (*crosses_barrier)(LLVMValueRef value, const void *data),
                               const void *data);
