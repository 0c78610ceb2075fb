#include "runtime/compiler/vectorise/collectives.h"

#include "runtime/compiler/vectorise/widening.h"

#include <math.h>

LLVMValueRef identity_of(enum combiner combiner, LLVMTypeRef type)
{
    if (is_vector(type))
        return constant_splat(identity_of(combiner, element_type(type)), element_count(type));
    if (!is_integer(type))
        return LLVMConstReal(type, combiner == COMBINE_MIN   ? (double)INFINITY
                                   : combiner == COMBINE_MAX ? -(double)INFINITY
                                                             : combiner == COMBINE_MUL);
    uint64_t sign = UINT64_C(1) << (element_bits(type) - 1);
    if (combiner == COMBINE_UNSIGNED_MIN || combiner == COMBINE_AND)
        return LLVMConstAllOnes(type);
    return LLVMConstInt(type,
                        combiner == COMBINE_MIN   ? sign - 1
                        : combiner == COMBINE_MAX ? sign
                                                  : combiner == COMBINE_MUL,
                        false);
}

static bool is_real_extreme(enum combiner combiner, LLVMValueRef value)
{
    return !is_integer(element_type(LLVMTypeOf(value))) &&
           (combiner == COMBINE_MIN || combiner == COMBINE_MAX);
}

LLVMValueRef build_combination(LLVMBuilderRef builder, enum combiner combiner, LLVMValueRef left,
                               LLVMValueRef right)
{
    static const char *const extremes[] = {[COMBINE_MIN] = "smin",
                                           [COMBINE_MAX] = "smax",
                                           [COMBINE_UNSIGNED_MIN] = "umin",
                                           [COMBINE_UNSIGNED_MAX] = "umax"};
    static const LLVMOpcode opcodes[] = {[COMBINE_ADD] = LLVMAdd,
                                         [COMBINE_MUL] = LLVMMul,
                                         [COMBINE_AND] = LLVMAnd,
                                         [COMBINE_OR] = LLVMOr,
                                         [COMBINE_XOR] = LLVMXor};
    /* Unlike minnum, a comparison leaves no choice between zeros of either sign. */
    if (is_real_extreme(combiner, left))
        return LLVMBuildSelect(builder,
                               LLVMBuildFCmp(builder,
                                             combiner == COMBINE_MIN ? LLVMRealOLT : LLVMRealOGT,
                                             left, right, ""),
                               left, right, "");
    if (!is_integer(element_type(LLVMTypeOf(left))))
        return LLVMBuildBinOp(builder, combiner == COMBINE_ADD ? LLVMFAdd : LLVMFMul, left, right,
                              "");
    return opcodes[combiner] ? LLVMBuildBinOp(builder, opcodes[combiner], left, right, "")
                             : build_binary_intrinsic(builder, extremes[combiner], left, right);
}

LLVMValueRef build_contributions(LLVMBuilderRef builder, enum combiner combiner,
                                 struct lane_operands operands)
{
    LLVMValueRef values = operands.values, identity = identity_of(combiner, LLVMTypeOf(values));
    if (is_real_extreme(combiner, values))
        values = build_combination(builder, combiner, values, identity);
    return build_blend(builder, operands.mask, values, identity);
}

LLVMValueRef build_lane_shift(LLVMBuilderRef builder, LLVMValueRef vector, unsigned distance,
                              LLVMValueRef fill)
{
    unsigned lanes = length_of(vector);
    int indices[MAX_SUB_GROUP_SIZE];
    for (unsigned i = 0; i < lanes; i++)
        indices[i] = (int)(i < distance ? lanes + i : i - distance);
    return build_shuffle(builder, vector, fill, indices, lanes);
}

static LLVMValueRef build_reduction(LLVMBuilderRef builder, enum combiner combiner,
                                    LLVMValueRef values)
{
    for (unsigned half = length_of(values) / 2; half; half /= 2)
        values = build_combination(builder, combiner, build_slice(builder, values, 0, half),
                                   build_slice(builder, values, half, half));
    return build_element(builder, values, 0);
}

static LLVMValueRef build_cluster_reductions(LLVMBuilderRef builder, enum combiner combiner,
                                             LLVMValueRef values, LLVMValueRef sizes)
{
    unsigned lanes = length_of(values);
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
        int low[MAX_SUB_GROUP_SIZE], high[MAX_SUB_GROUP_SIZE];
        for (unsigned i = 0; i < lanes; i++) {
            low[i] = (int)(i & ~distance);
            high[i] = (int)(i | distance);
        }
        LLVMValueRef joined =
            build_combination(builder, combiner, build_shuffle(builder, values, NULL, low, lanes),
                              build_shuffle(builder, values, NULL, high, lanes));
        LLVMValueRef goes_on =
            LLVMBuildICmp(builder, LLVMIntUGT, sizes, integer_of(LLVMTypeOf(sizes), distance), "");
        values = LLVMBuildSelect(builder, goes_on, joined, values, "");
    }
    return values;
}

/* The cluster size is one constant, but only the lanes that are on are sure to hold it. */
static LLVMValueRef build_cluster_size(LLVMBuilderRef builder, struct lane_operands operands)
{
    if (!is_vector(LLVMTypeOf(operands.seconds)))
        return operands.seconds;
    operands.values = operands.seconds;
    return build_reduction(builder, COMBINE_OR, build_contributions(builder, COMBINE_OR, operands));
}

static LLVMValueRef build_scan(LLVMBuilderRef builder, struct collective collective,
                               LLVMValueRef values)
{
    LLVMValueRef identity = identity_of(collective.combiner, LLVMTypeOf(values));
    for (unsigned distance = 1; distance < length_of(values); distance *= 2)
        values = build_combination(builder, collective.combiner,
                                   build_lane_shift(builder, values, distance, identity), values);
    return collective.kind == COLLECTIVE_EXCLUSIVE_SCAN
               ? build_lane_shift(builder, values, 1, identity)
               : values;
}

/* One register of results, from every register of `values` in turn. */
static LLVMValueRef build_register_permutation(LLVMBuilderRef builder, LLVMValueRef values,
                                               LLVMValueRef indices)
{
    unsigned piece = length_of(indices);
    LLVMValueRef result = NULL;
    for (unsigned first = 0; first < length_of(values); first += piece) {
        LLVMValueRef operands[] = {build_slice(builder, values, first, piece), indices};
        LLVMValueRef picked =
            build_intrinsic(builder, piece == 16 ? "x86.avx512.permvar.si.512" : "x86.avx2.permd",
                            NULL, 0, operands, 2);
        LLVMValueRef is_here =
            LLVMBuildICmp(builder, LLVMIntSGE, indices, integer_of(LLVMTypeOf(indices), first), "");
        result = result ? LLVMBuildSelect(builder, is_here, picked, result, "") : picked;
    }
    return result;
}

static LLVMValueRef build_permutation(const struct compilation *compilation, LLVMBuilderRef builder,
                                      struct lane_operands operands)
{
    /* Lanes that are off may hold poison, which must not spread. */
    LLVMValueRef values = operands.values, indices = operands.seconds;
    if (operands.mask) {
        values = LLVMBuildFreeze(builder, values, "");
        indices = LLVMBuildFreeze(builder, indices, "");
    }
    unsigned lanes = length_of(values);
    indices = LLVMBuildAnd(builder, indices, integer_of(LLVMTypeOf(indices), lanes - 1), "");
    if (!is_vector(LLVMTypeOf(indices)))
        return LLVMBuildExtractElement(builder, values, indices, "");

    enum instruction_set set = compilation->instruction_set;
    unsigned piece = set == ISA_AVX512 || set == ISA_AVX2
                         ? MIN(lanes, compilation->vector_bytes / (unsigned)sizeof(int32_t))
                         : 1;
    LLVMValueRef parts[MAX_SUB_GROUP_SIZE];
    for (unsigned i = 0; i < lanes / piece; i++)
        parts[i] =
            piece == 1
                ? LLVMBuildExtractElement(builder, values, build_element(builder, indices, i), "")
                : build_register_permutation(builder, values,
                                             build_slice(builder, indices, i * piece, piece));
    return build_concatenation(builder, parts, lanes / piece);
}

static LLVMValueRef build_ballot(LLVMBuilderRef builder, struct lane_operands operands)
{
    LLVMValueRef votes = LLVMBuildIsNotNull(builder, operands.values, "");
    votes = build_blend(builder, operands.mask, votes, LLVMConstNull(LLVMTypeOf(votes)));
    return LLVMBuildZExtOrBitCast(builder, build_mask_bits(builder, votes),
                                  LLVMInt64TypeInContext(context_of(votes)), "");
}

LLVMValueRef build_across_lanes(const struct compilation *compilation, LLVMBuilderRef builder,
                                struct collective collective, struct lane_operands operands)
{
    if (collective.kind == COLLECTIVE_BALLOT)
        return build_ballot(builder, operands);
    if (collective.kind == COLLECTIVE_SHUFFLE)
        return build_permutation(compilation, builder, operands);
    LLVMValueRef values = build_contributions(builder, collective.combiner, operands);
    if (collective.kind == COLLECTIVE_REDUCE)
        return build_reduction(builder, collective.combiner, values);
    if (collective.kind == COLLECTIVE_CLUSTERED_REDUCE)
        return build_cluster_reductions(builder, collective.combiner, values,
                                        build_cluster_size(builder, operands));
    return build_scan(builder, collective, values);
}

static LLVMValueRef row_of(const struct widening *widening, LLVMValueRef vector, unsigned row)
{
    unsigned width = widening->tile.width;
    return vector ? build_slice(widening->builder, vector, row * width, width) : NULL;
}

/* Each row of the tile is a sub-group. As its lanes run together, a barrier has nothing to do. */
void widen_collective(struct widening *widening, LLVMValueRef call)
{
    struct collective collective = collective_of(call);
    if (collective.kind == COLLECTIVE_BARRIER)
        return;
    unsigned rows = widening->tile.rows;
    LLVMValueRef values = vector_of(widening, LLVMGetOperand(call, 0), rows);
    LLVMValueRef second = LLVMGetNumArgOperands(call) == 2 ? LLVMGetOperand(call, 1) : NULL;
    bool is_shared = second && has_step(shape_of(widening->analysis, second).along[AXIS_LANE], 0);
    LLVMValueRef seconds = second && !is_shared ? vector_of(widening, second, rows) : NULL;
    LLVMValueRef results[MAX_ROWS] = {NULL};
    for (unsigned row = 0; row < rows; row++)
        results[row] =
            build_across_lanes(widening->request->compilation, widening->builder, collective,
                               (struct lane_operands){row_of(widening, values, row),
                                                      is_shared ? first_lane(widening, second, row)
                                                                : row_of(widening, seconds, row),
                                                      row_of(widening, widening->mask, row)});
    struct forms *forms = forms_of(widening, call);
    if (has_first_lanes(widening, call)) {
        memcpy(forms->first, results, sizeof results);
        return;
    }
    for (unsigned row = 0; row < rows; row++)
        if (!is_vector(LLVMTypeOf(results[row])))
            results[row] = build_repeat(widening->builder, results[row], widening->tile.width);
    forms->vector = build_concatenation(widening->builder, results, rows);
}
