/* A 32-bit index may wrap between the lanes of a tile. The lanes that use it as an address in a
 * small object all lie on one side of the wrap, so their run is placed by a lane that is on. */
#include "runtime/compiler/vectorise/widening.h"

#include <string.h>

static struct stride lane_stride(const struct widening *widening, LLVMValueRef value)
{
    return shape_of(widening->analysis, value).along[AXIS_LANE];
}

static LLVMValueRef build_number(LLVMBuilderRef builder, LLVMValueRef value)
{
    return is_pointer(LLVMTypeOf(value))
               ? LLVMBuildPtrToInt(builder, value, LLVMInt64TypeInContext(context_of(value)), "")
               : value;
}

/* The value that the stride predicts for a lane, which is an i64 known at run time. */
static LLVMValueRef build_predicted(const struct widening *widening, LLVMValueRef value,
                                    unsigned row, LLVMValueRef lane)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef first = build_number(builder, first_lane(widening, value, row));
    LLVMTypeRef type = LLVMTypeOf(first);
    return LLVMBuildAdd(builder, first,
                        LLVMBuildMul(builder, LLVMBuildTruncOrBitCast(builder, lane, type, ""),
                                     integer_of(type, lane_stride(widening, value).step), ""),
                        "");
}

static LLVMValueRef build_true(const struct widening *widening, LLVMValueRef value, unsigned row,
                               LLVMValueRef lane)
{
    LLVMBuilderRef builder = widening->builder;
    if (!widens_index(value)) {
        unsigned width = widening->tile.width, start = row % rows_of(widening, value) * width;
        LLVMValueRef lanes = build_slice(builder, forms_of(widening, value)->vector, start, width);
        return build_number(builder, LLVMBuildExtractElement(builder, lanes, lane, ""));
    }
    LLVMValueRef index = build_predicted(widening, LLVMGetOperand(value, 0), row, lane);
    if (LLVMIsACastInst(value))
        return LLVMBuildCast(builder, extension_opcode(value), index, LLVMTypeOf(value), "");
    return LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(value), index, LLVMGetOperand(value, 1),
                          "");
}

/* The operand that gives a linear operation its assumed stride, or NULL. `factor` is multiplied by
 * what the operation multiplies it by. */
static LLVMValueRef assumed_operand(const struct widening *widening, LLVMValueRef value,
                                    uint64_t *factor)
{
    unsigned i = 0, count = (unsigned)LLVMGetNumOperands(value);
    while (i < count && !lane_stride(widening, LLVMGetOperand(value, i)).assumed)
        i++;
    if (i == count || widens_index(value) || LLVMIsAPHINode(value) || LLVMIsASelectInst(value))
        return NULL;
    int64_t constant = 1, field_offset;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMGetElementPtr && i > 0)
        constant = gep_scale(value, i, &field_offset);
    else if (opcode == LLVMMul || opcode == LLVMShl)
        constant_value(LLVMGetOperand(value, 1), &constant);
    else if (opcode == LLVMXor || (opcode == LLVMSub && i == 1))
        constant = -1;
    *factor *= opcode == LLVMShl ? UINT64_C(1) << constant : (uint64_t)constant;
    return LLVMGetOperand(value, i);
}

/* The first value of a loop's phi that each iteration moves alike in all lanes, or NULL. */
static LLVMValueRef first_of_walk(const struct widening *widening, LLVMValueRef phi)
{
    const struct flow *flow = widening->analysis->flow;
    int header = flow_position(flow, phi);
    if (!LLVMIsAPHINode(phi) || !flow_is_header(flow, header))
        return NULL;
    unsigned back = LLVMGetIncomingBlock(phi, 1) == flow->nodes[flow->nodes[header].loop_end].block;
    LLVMValueRef next = LLVMGetIncomingValue(phi, back);
    uint64_t factor = 1;
    while (next && next != phi && lane_stride(widening, next).assumed)
        next = assumed_operand(widening, next, &factor);
    return next == phi && factor == 1 ? LLVMGetIncomingValue(phi, !back) : NULL;
}

/* By how much the prediction is off in the lanes that are on. If none is, any answer will do. */
static LLVMValueRef build_error_of(const struct widening *widening, LLVMValueRef source,
                                   unsigned row, LLVMValueRef mask)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef bits = build_mask_bits(builder, mask);
    LLVMValueRef last = LLVMBuildShl(builder, integer_of(LLVMTypeOf(bits), 1),
                                     integer_of(LLVMTypeOf(bits), length_of(mask) - 1), "");
    LLVMValueRef lane = build_first_on(builder, LLVMBuildOr(builder, bits, last, ""));
    return LLVMBuildSub(builder, build_true(widening, source, row, lane),
                        build_predicted(widening, source, row, lane), "");
}

/* The same behind a branch, so that an address does not wait for its mask. */
static LLVMValueRef build_rare_error(const struct widening *widening, LLVMValueRef source,
                                     unsigned row, LLVMValueRef mask)
{
    LLVMBuilderRef builder = widening->builder;
    int64_t step = lane_stride(widening, source).step;
    if (!LLVMIsACastInst(source) || !widens_index(source) || ABS(step) > INT32_MAX / MAX_LANES)
        return build_error_of(widening, source, row, mask);
    LLVMValueRef wraps = build_would_wrap(widening, source, row, step);
    LLVMBasicBlockRef ends[] = {LLVMGetInsertBlock(builder), append_block(builder, "wrapped")};
    LLVMBasicBlockRef after = append_block(builder, "placed");
    build_likely_branch(builder, LLVMBuildNot(builder, LLVMBuildFreeze(builder, wraps, ""), ""),
                        after, ends[1]);
    LLVMPositionBuilderAtEnd(builder, ends[1]);
    LLVMValueRef errors[] = {integer_of(LLVMTypeOf(source), 0),
                             build_concealed(builder, build_error_of(widening, source, row, mask))};
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
    LLVMValueRef error = LLVMBuildPhi(builder, LLVMTypeOf(source), "");
    LLVMAddIncoming(error, errors, ends, 2);
    return error;
}

static LLVMValueRef build_moved(LLVMBuilderRef builder, LLVMValueRef address, LLVMValueRef error,
                                uint64_t factor)
{
    return build_offset(
        builder, address,
        LLVMBuildMul(builder, error, integer_of(LLVMTypeOf(error), (int64_t)factor), ""));
}

LLVMValueRef run_start(const struct widening *widening, LLVMValueRef address, unsigned row,
                       LLVMValueRef mask)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef first = first_lane(widening, address, row);
    bool first_is_on =
        !mask || (widening->mask == widening->request->mask && widening->request->first_lane_is_on);
    if (first_is_on || !lane_stride(widening, address).assumed)
        return first;

    /* The error of the prediction arises in one place, which is mostly cheap to compute again. */
    LLVMValueRef source = address;
    uint64_t factor = 1;
    for (LLVMValueRef earlier; (earlier = assumed_operand(widening, source, &factor)
                                              ?: first_of_walk(widening, source));) {
        if (!lane_stride(widening, earlier).assumed)
            return first;
        source = earlier;
    }
    /* A mask that stands for several rows does not serve one of them. */
    if (rows_of(widening, address) != widening->tile.rows)
        return build_moved(builder, first, build_rare_error(widening, source, row, mask), factor);
    struct forms *forms = forms_of(widening, source);
    if (forms->error_node != widening->node)
        memset(forms->errors, 0, sizeof forms->errors);
    forms->error_node = widening->node;
    if (!forms->errors[row])
        forms->errors[row] = build_rare_error(widening, source, row, mask);
    return build_moved(builder, first, forms->errors[row], factor);
}

LLVMValueRef build_would_wrap(const struct widening *widening, LLVMValueRef conversion,
                              unsigned row, int64_t step)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned width = widening->tile.width;
    LLVMValueRef first = lane_of(widening, LLVMGetOperand(conversion, 0), row * width);
    LLVMValueRef last =
        LLVMBuildAdd(builder, first, integer_of(LLVMTypeOf(first), step * (width - 1)), "");
    return LLVMBuildICmp(builder,
                         extension_opcode(conversion) == LLVMSExt ? LLVMIntSGT : LLVMIntUGT,
                         step < 0 ? last : first, step < 0 ? first : last, "");
}
