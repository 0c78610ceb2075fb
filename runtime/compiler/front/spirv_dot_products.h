/* The translator leaves SPIR-V's integer dot products as calls, and not as OpenCL C's builtins. */
#pragma once

#include <llvm-c/Core.h>

/* Gives the function its body, if it is the declaration of one. */
void spirv_define_dot_product(LLVMValueRef function);
