/* Applies the library's scalar functions to vectors. */
#pragma once

#include "runtime/compiler/builtins/overload.h"

/* Calls a scalar function on each lane. Unless `written` is NULL, the last argument points to a
 * second result, whose lanes have that type. */
LLVMValueRef build_lane_calls(LLVMBuilderRef builder, LLVMValueRef function,
                              const LLVMValueRef *arguments, unsigned lanes, LLVMTypeRef written);

/* Calls the form of a scalar function that has `lanes` lanes. */
LLVMValueRef build_vector_call(LLVMBuilderRef builder, LLVMValueRef function,
                               const LLVMValueRef *arguments, unsigned lanes);

/* Gives those forms their bodies, once the scalar functions are linked. */
void define_vector_forms(LLVMModuleRef module);
