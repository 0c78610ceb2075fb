/* Collectives as operations on vectors. Values are joined in an order that depends on nothing but
 * the number of lanes, so every target and driver rounds alike. */
#pragma once

#include "runtime/compiler/core/collective.h"
#include "runtime/compiler/core/compilation.h"

/* A collective's operands for one sub-group. */
struct lane_operands {
    LLVMValueRef values;
    LLVMValueRef seconds; /* NULL if it takes none; a shuffle's may be one scalar for all lanes */
    LLVMValueRef mask;    /* NULL when all lanes take part */
};

/* Gives a scalar for a ballot, a reduction or a shuffle with one index, and otherwise a vector. */
LLVMValueRef build_across_lanes(const struct compilation *compilation, LLVMBuilderRef builder,
                                struct collective collective, struct lane_operands operands);

/* The value that `combiner` leaves others unchanged by, in a scalar or vector type. */
LLVMValueRef identity_of(enum combiner combiner, LLVMTypeRef type);
/* Puts the identity in the lanes that are off, and in those whose NaN a minimum or maximum skips.
 */
LLVMValueRef build_contributions(LLVMBuilderRef builder, enum combiner combiner,
                                 struct lane_operands operands);
LLVMValueRef build_combination(LLVMBuilderRef builder, enum combiner combiner, LLVMValueRef left,
                               LLVMValueRef right);
/* Moves each lane up by `distance`, and fills the lowest from the same lanes of `fill`. */
LLVMValueRef build_lane_shift(LLVMBuilderRef builder, LLVMValueRef vector, unsigned distance,
                              LLVMValueRef fill);
