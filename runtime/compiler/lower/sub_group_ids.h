#pragma once

#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/core/body.h"

/* Whether no sub-group spans two rows of work-items. If so, the code is noted to rely on it. */
bool rely_on_aligned_rows(struct body *body);

/* Answers get_sub_group_id or one of its kin. */
LLVMValueRef build_sub_group_query(struct body *body, LLVMBuilderRef builder,
                                   enum group_builtin query);
