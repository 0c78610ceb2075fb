/* A table of up to 256 bytes fits in four registers, from which two permutations serve 64 lanes. */
#include "runtime/compiler/vectorise/widening.h"

enum { REGISTER_BYTES = 64, TABLE_BYTES = 256, PARTS = TABLE_BYTES / REGISTER_BYTES };

static LLVMValueRef build_table_start(const struct widening *widening, LLVMValueRef address)
{
    unsigned last = (unsigned)LLVMGetNumOperands(address) - 1;
    g_autofree LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, last + 1);
    for (unsigned i = 0; i < last; i++)
        operands[i] = first_lane(widening, LLVMGetOperand(address, i), 0);
    operands[last] = LLVMConstNull(LLVMTypeOf(LLVMGetOperand(address, last)));
    return LLVMBuildGEP2(widening->builder, LLVMGetGEPSourceElementType(address), operands[0],
                         operands + 1, last, "");
}

/* Of the lanes that are on, in every lane of a register. */
static LLVMValueRef build_extreme(LLVMBuilderRef builder, const char *reduction, LLVMValueRef mask,
                                  LLVMValueRef indices, int64_t neutral)
{
    LLVMTypeRef type = LLVMTypeOf(indices);
    indices = build_blend(builder, mask, indices, integer_of(type, neutral));
    return build_repeat(builder, build_intrinsic(builder, reduction, &type, 1, &indices, 1),
                        REGISTER_BYTES);
}

/* The table may be short, so only the bytes between the lowest and the highest index are read. */
static void load_table(LLVMBuilderRef builder, LLVMValueRef start, LLVMValueRef mask,
                       LLVMValueRef indices, LLVMValueRef parts[PARTS])
{
    LLVMValueRef lowest = build_extreme(builder, "vector.reduce.umin", mask, indices, -1);
    LLVMValueRef highest = build_extreme(builder, "vector.reduce.umax", mask, indices, 0);
    LLVMTypeRef types[] = {LLVMTypeOf(lowest), LLVMTypeOf(start)};
    LLVMValueRef places = constant_steps(element_type(types[0]), TABLE_BYTES, 1);
    LLVMValueRef alignment = integer_of(LLVMInt32TypeInContext(context_of(start)), 1);
    for (unsigned p = 0; p < PARTS; p++) {
        LLVMValueRef own = build_slice(builder, places, p * REGISTER_BYTES, REGISTER_BYTES);
        LLVMValueRef used =
            LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntUGE, own, lowest, ""),
                         LLVMBuildICmp(builder, LLVMIntULE, own, highest, ""), "");
        LLVMValueRef operands[] = {
            build_constant_offset(builder, start, (int64_t)p * REGISTER_BYTES), alignment, used,
            LLVMConstNull(types[0])};
        parts[p] =
            build_intrinsic(builder, "masked.load", types, 2, operands, ARRAY_LENGTH(operands));
    }
}

static LLVMValueRef build_permutation(LLVMBuilderRef builder, const LLVMValueRef pair[2],
                                      LLVMValueRef indices)
{
    return build_intrinsic(builder, "x86.avx512.vpermi2var.qi.512", NULL, 0,
                           (LLVMValueRef[]){pair[0], indices, pair[1]}, 3);
}

LLVMValueRef look_up_bytes(const struct widening *widening, LLVMValueRef load, LLVMValueRef index)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned rows = rows_of(widening, load), lanes = rows * widening->tile.width;
    LLVMValueRef indices = LLVMBuildFreeze(builder, vector_of(widening, index, rows), "");
    LLVMValueRef parts[PARTS], results[MAX_LANES / REGISTER_BYTES];
    load_table(builder, build_table_start(widening, accessed_address(load)),
               mask_for(widening, rows), indices, parts);

    indices = build_repeat(builder, indices, MAX(REGISTER_BYTES / lanes, 1));
    unsigned pieces = length_of(indices) / REGISTER_BYTES;
    for (unsigned p = 0; p < pieces; p++) {
        LLVMValueRef own = build_slice(builder, indices, p * REGISTER_BYTES, REGISTER_BYTES);
        LLVMValueRef is_high =
            LLVMBuildICmp(builder, LLVMIntSLT, own, LLVMConstNull(LLVMTypeOf(own)), "");
        results[p] = LLVMBuildSelect(builder, is_high, build_permutation(builder, parts + 2, own),
                                     build_permutation(builder, parts, own), "");
    }
    return build_slice(builder, build_concatenation(builder, results, pieces), 0, lanes);
}
