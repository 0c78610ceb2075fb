/* The lanes' atomic operations on one address become one, as if they had run in order. */
#include "runtime/compiler/vectorise/widening.h"

static const struct combination {
    LLVMAtomicRMWBinOp operation;
    const char *reduction;
    enum { ZERO, ONES, LOWEST, HIGHEST } neutral;
} combinations[] = {
    {LLVMAtomicRMWBinOpAdd, "vector.reduce.add", ZERO},
    {LLVMAtomicRMWBinOpSub, "vector.reduce.add", ZERO},
    {LLVMAtomicRMWBinOpOr, "vector.reduce.or", ZERO},
    {LLVMAtomicRMWBinOpXor, "vector.reduce.xor", ZERO},
    {LLVMAtomicRMWBinOpAnd, "vector.reduce.and", ONES},
    {LLVMAtomicRMWBinOpUMax, "vector.reduce.umax", ZERO},
    {LLVMAtomicRMWBinOpUMin, "vector.reduce.umin", ONES},
    {LLVMAtomicRMWBinOpMax, "vector.reduce.smax", LOWEST},
    {LLVMAtomicRMWBinOpMin, "vector.reduce.smin", HIGHEST},
};

static LLVMValueRef neutral_value(const struct combination *combination, LLVMTypeRef type)
{
    int64_t highest = (int64_t)(UINT64_MAX >> (65 - element_bits(type)));
    const int64_t values[] = {[ZERO] = 0, [ONES] = -1, [LOWEST] = ~highest, [HIGHEST] = highest};
    return integer_of(type, values[combination->neutral]);
}

/* Gives each lane the sum of those before it. */
static LLVMValueRef build_earlier_sums(LLVMBuilderRef builder, LLVMValueRef values)
{
    int lanes = (int)length_of(values), indices[MAX_LANES];
    LLVMValueRef sums = values;
    for (int distance = 1; distance < lanes; distance *= 2) {
        for (int i = 0; i < lanes; i++)
            indices[i] = i < distance ? lanes : i - distance;
        LLVMValueRef shifted =
            build_shuffle(builder, sums, LLVMConstNull(LLVMTypeOf(sums)), indices, (unsigned)lanes);
        sums = LLVMBuildAdd(builder, sums, shifted, "");
    }
    return LLVMBuildSub(builder, sums, values, "");
}

static LLVMValueRef combine(const struct widening *widening, LLVMValueRef atomic,
                            const struct combination *combination)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef values = vector_of(widening, LLVMGetOperand(atomic, 1), widening->tile.rows);
    LLVMTypeRef type = LLVMTypeOf(values);
    values = build_blend(builder, widening->mask, values, neutral_value(combination, type));
    LLVMValueRef total = build_intrinsic(builder, combination->reduction, &type, 1, &values, 1);
    LLVMValueRef old = clone_instruction(builder, atomic, NULL);
    LLVMSetOperand(old, 0, first_lane(widening, LLVMGetOperand(atomic, 0), 0));
    LLVMSetOperand(old, 1, total);
    if (!LLVMGetFirstUse(atomic))
        return NULL;
    return LLVMBuildBinOp(
        builder, combination->operation == LLVMAtomicRMWBinOpAdd ? LLVMAdd : LLVMSub,
        build_repeat(builder, old, length_of(values)), build_earlier_sums(builder, values), "");
}

LLVMValueRef widen_atomic(struct widening *widening, LLVMValueRef atomic)
{
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    bool sums = operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub;
    if (is_uniform(widening->analysis, LLVMGetOperand(atomic, 0)) &&
        (sums || !LLVMGetFirstUse(atomic)))
        for (size_t i = 0; i < ARRAY_LENGTH(combinations); i++)
            if (combinations[i].operation == operation)
                return combine(widening, atomic, &combinations[i]);
    return replicate(widening, atomic);
}
