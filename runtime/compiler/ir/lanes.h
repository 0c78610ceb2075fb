/* Vectors with an element for each work-item. Where the work-item's own type is a vector, its
 * components lie side by side, as they would in an array. */
#pragma once

#include "runtime/compiler/ir/ir.h"

enum { MAX_LANES = 256 };

LLVMTypeRef lanes_type(LLVMTypeRef type, unsigned lanes);

static inline unsigned length_of(LLVMValueRef vector)
{
    return element_count(LLVMTypeOf(vector));
}

/* Element i of the result is element `first + i / run * jump + i % run * step` of the source, or
 * poison if there is none. */
struct pattern {
    int first;
    unsigned run;
    int jump, step;
};
LLVMValueRef build_pattern(LLVMBuilderRef builder, LLVMValueRef vector, unsigned count,
                           struct pattern pattern);
/* A negative index gives poison. */
LLVMValueRef build_shuffle(LLVMBuilderRef builder, LLVMValueRef left, LLVMValueRef right,
                           const int *indices, unsigned count);

LLVMValueRef build_slice(LLVMBuilderRef builder, LLVMValueRef vector, unsigned first,
                         unsigned count);
LLVMValueRef build_element(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index);
/* abc, twice: abcabc. `value` may be a scalar. */
LLVMValueRef build_repeat(LLVMBuilderRef builder, LLVMValueRef value, unsigned times);
/* abc, twice: aabbcc. */
LLVMValueRef build_repeat_each(LLVMBuilderRef builder, LLVMValueRef vector, unsigned times);
/* The parts are scalars or vectors, all of one type. */
LLVMValueRef build_concatenation(LLVMBuilderRef builder, const LLVMValueRef *parts, unsigned count);
/* abc and xyz: axbycz. */
LLVMValueRef build_interleaving(LLVMBuilderRef builder, const LLVMValueRef *parts, unsigned count);
/* One of `count` interleaved parts. */
LLVMValueRef build_component(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index,
                             unsigned count);
/* 0, step, 2 * step... */
LLVMValueRef constant_steps(LLVMTypeRef type, unsigned count, int64_t step);

/* first, first + step... of integers or pointers. */
LLVMValueRef build_strided(LLVMBuilderRef builder, LLVMValueRef first, unsigned width,
                           int64_t step);

/* A mask has an i1 for each work-item. */
LLVMValueRef build_mask_bits(LLVMBuilderRef builder, LLVMValueRef mask);
/* Joins a mask's halves by `opcode` until `count` lanes are left. */
LLVMValueRef build_folded_mask(LLVMBuilderRef builder, LLVMValueRef mask, unsigned count,
                               LLVMOpcode opcode);
/* `mask` may be NULL, for all lanes. */
LLVMValueRef build_blend(LLVMBuilderRef builder, LLVMValueRef mask, LLVMValueRef on,
                         LLVMValueRef off);
/* The number of the first lane that is on, as an i64, from a mask's bits. */
LLVMValueRef build_first_on(LLVMBuilderRef builder, LLVMValueRef bits);

/* A loop over the lanes that are on, of which there must be one. */
struct lane_loop {
    LLVMValueRef bits; /* of the lanes still to do */
    LLVMValueRef lane;
};
struct lane_loop lane_loop_open(LLVMBuilderRef builder, LLVMValueRef mask, unsigned lanes);
void lane_loop_close(LLVMBuilderRef builder, const struct lane_loop *loop);
