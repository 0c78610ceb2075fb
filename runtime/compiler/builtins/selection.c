/* select, any, all and the shuffles. */
#include "runtime/compiler/builtins/overload.h"

static LLVMValueRef build_test(LLVMBuilderRef builder, LLVMIntPredicate predicate,
                               LLVMValueRef value)
{
    return LLVMBuildICmp(builder, predicate, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef build_select(struct overload *overload)
{
    LLVMValueRef *arguments = overload->arguments;
    LLVMIntPredicate predicate = element_count(overload->result_type) > 1 ? LLVMIntSLT : LLVMIntNE;
    LLVMValueRef chosen = build_test(overload->builder, predicate, arguments[2]);
    return LLVMBuildSelect(overload->builder, chosen, arguments[1], arguments[0], "");
}

static LLVMValueRef build_sign_test(struct overload *overload, LLVMOpcode combine)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef vector = overload->arguments[0];
    LLVMValueRef bits = build_get_lane(builder, vector, 0);
    for (unsigned lane = 1; lane < element_count(LLVMTypeOf(vector)); lane++)
        bits = LLVMBuildBinOp(builder, combine, bits, build_get_lane(builder, vector, lane), "");
    return LLVMBuildZExt(builder, build_test(builder, LLVMIntSLT, bits), overload->result_type, "");
}

static LLVMValueRef build_join(struct overload *overload, LLVMValueRef low, LLVMValueRef high)
{
    LLVMValueRef order[2 * MAX_LANES];
    unsigned lanes = 2 * element_count(LLVMTypeOf(low));
    for (unsigned lane = 0; lane < lanes; lane++)
        order[lane] = LLVMConstInt(LLVMInt32TypeInContext(overload->context), lane, false);
    return LLVMBuildShuffleVector(overload->builder, low, high, LLVMConstVector(order, lanes), "");
}

/* With a constant mask, this folds to one shufflevector once it is inlined. */
static LLVMValueRef build_shuffle(struct overload *overload, LLVMValueRef source, LLVMValueRef mask)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef last = integer_of(LLVMTypeOf(mask), element_count(LLVMTypeOf(source)) - 1);
    LLVMValueRef indices = LLVMBuildAnd(builder, mask, last, "");
    LLVMValueRef result = LLVMGetPoison(overload->result_type);
    for (unsigned lane = 0; lane < element_count(overload->result_type); lane++) {
        LLVMValueRef index = build_get_lane(builder, indices, lane);
        result = build_set_lane(builder, result, lane,
                                LLVMBuildExtractElement(builder, source, index, ""));
    }
    return result;
}

bool write_selection(struct overload *overload)
{
    LLVMValueRef *arguments = overload->arguments;
    if (overload_is(overload, "select", 3))
        overload->result = build_select(overload);
    else if (overload_is(overload, "any", 1))
        overload->result = build_sign_test(overload, LLVMOr);
    else if (overload_is(overload, "all", 1))
        overload->result = build_sign_test(overload, LLVMAnd);
    else if (overload_is(overload, "shuffle", 2))
        overload->result = build_shuffle(overload, arguments[0], arguments[1]);
    else if (overload_is(overload, "shuffle2", 3))
        overload->result =
            build_shuffle(overload, build_join(overload, arguments[0], arguments[1]), arguments[2]);
    return overload->result != NULL;
}
