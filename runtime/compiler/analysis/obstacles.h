/* What forces code to run one work-item at a time. */
#pragma once

#include "runtime/compiler/analysis/analysis.h"

/* Why the function must run one work-item at a time, or NULL; `culprit` then gets the instruction,
 * if there is one. `flow` may be NULL, as flow_create gives it.
 */
const char *vectorise_obstacle(const struct flow *flow, LLVMValueRef *culprit);
