/* Source lines for code that has moved to another function. */
#pragma once

#include "runtime/compiler/ir/ir.h"

/* The place of a function's first line. */
LLVMMetadataRef start_of(LLVMContextRef context, LLVMMetadataRef subprogram);

/* Makes a function whose code was copied from that of `subprogram` show as that in a profile. */
void adopt_subprogram(LLVMValueRef function, LLVMMetadataRef subprogram);
