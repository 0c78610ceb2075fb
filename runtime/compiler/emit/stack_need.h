/* How much stack each kernel needs, which is known only once its machine code exists. */
#pragma once

#include "runtime/compiler/core/compilation.h"

/* The section of the kernels' descriptions. */
#define KERNELS_SECTION ".data.rel.ro.clscope_kernels"

/* Makes the code generator report every function's frame. */
void ask_for_frame_sizes(struct compilation *compilation);

/* Fills in each kernel's stack_bytes in the generated object. */
bool store_stack_needs(struct compilation *compilation, LLVMMemoryBufferRef object);
