#include "runtime/compiler/vectorise/widening.h"

enum { SPARE_BYTES = 512 };

struct forms *forms_of(const struct widening *widening, LLVMValueRef value)
{
    struct forms *forms = g_hash_table_lookup(widening->forms, value);
    if (!forms) {
        forms = g_new0(struct forms, 1);
        g_hash_table_insert(widening->forms, value, forms);
    }
    return forms;
}

bool has_first_lanes(const struct widening *widening, LLVMValueRef value)
{
    return shape_of(widening->analysis, value).along[AXIS_LANE].kind == STRIDE_CONSTANT;
}

bool has_own_vector(const struct widening *widening, LLVMValueRef value)
{
    struct stride stride = shape_of(widening->analysis, value).along[AXIS_LANE];
    return stride.kind != STRIDE_CONSTANT || stride.assumed;
}

unsigned rows_of(const struct widening *widening, LLVMValueRef value)
{
    return has_step(shape_of(widening->analysis, value).along[AXIS_ROW], 0) ? 1
                                                                            : widening->tile.rows;
}

LLVMValueRef first_lane(const struct widening *widening, LLVMValueRef value, unsigned row)
{
    if (!facts_of(widening->analysis, value))
        return value;
    return forms_of(widening, value)->first[row % rows_of(widening, value)];
}

LLVMValueRef vector_of(const struct widening *widening, LLVMValueRef value, unsigned rows)
{
    /* One row serves a result, such as a difference, in which the rows' steps cancel. */
    unsigned own_rows = rows == 1 ? 1 : rows_of(widening, value), repeats = rows / own_rows;
    if (has_own_vector(widening, value)) {
        LLVMValueRef own = build_slice(widening->builder, forms_of(widening, value)->vector, 0,
                                       own_rows * widening->tile.width * length_of(value));
        return build_repeat(widening->builder, own, repeats);
    }
    if (is_uniform(widening->analysis, value))
        return build_repeat(widening->builder, first_lane(widening, value, 0),
                            rows * widening->tile.width);
    LLVMValueRef parts[MAX_ROWS];
    int64_t step = shape_of(widening->analysis, value).along[AXIS_LANE].step;
    for (unsigned row = 0; row < own_rows; row++)
        parts[row] = build_strided(widening->builder, first_lane(widening, value, row),
                                   widening->tile.width, step);
    return build_repeat(widening->builder, build_concatenation(widening->builder, parts, own_rows),
                        repeats);
}

/* Whether it is a conversion or an offset of just one value that differs between lanes. */
static bool is_offset(const struct widening *widening, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
    if (opcode != LLVMGetElementPtr && opcode != LLVMAdd && opcode != LLVMSExt &&
        opcode != LLVMZExt)
        return false;
    bool moves = false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
        if (has_step(shape_of(widening->analysis, operand).along[AXIS_LANE], 0))
            continue;
        if (moves || element_bits(LLVMTypeOf(operand)) < (opcode == LLVMGetElementPtr ? 64 : 32))
            return false;
        moves = true;
    }
    return moves;
}

LLVMValueRef moving_part(const struct widening *widening, LLVMValueRef value,
                         LLVMValueRef *conversion)
{
    *conversion = NULL;
    while (is_offset(widening, value)) {
        if (LLVMIsACastInst(value))
            *conversion = value;
        unsigned i = 0;
        while (has_step(shape_of(widening->analysis, LLVMGetOperand(value, i)).along[AXIS_LANE], 0))
            i++;
        value = LLVMGetOperand(value, i);
    }
    return value;
}

LLVMValueRef stepped_lane(const struct widening *widening, LLVMValueRef value, unsigned lane)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned width = widening->tile.width;
    LLVMValueRef first = first_lane(widening, value, lane / width);
    int64_t offset = (int64_t)((uint64_t)shape_of(widening->analysis, value).along[AXIS_LANE].step *
                               (lane % width));
    return !offset || is_pointer(LLVMTypeOf(first))
               ? build_constant_offset(builder, first, offset)
               : LLVMBuildAdd(builder, first, integer_of(LLVMTypeOf(first), offset), "");
}

/* Offsets are added after the lane has left the vector, which in a loop it then often does once. */
LLVMValueRef lane_of(const struct widening *widening, LLVMValueRef value, unsigned lane)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned width = widening->tile.width;
    if (!has_own_vector(widening, value))
        return stepped_lane(widening, value, lane);
    if (!is_offset(widening, value))
        return build_element(builder, forms_of(widening, value)->vector,
                             lane % (rows_of(widening, value) * width));
    if (LLVMIsACastInst(value))
        return LLVMBuildCast(builder, extension_opcode(value),
                             lane_of(widening, LLVMGetOperand(value, 0), lane), LLVMTypeOf(value),
                             "");
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, lane_of(widening, LLVMGetOperand(value, i), lane));
    if (LLVMIsAGetElementPtrInst(copy)) {
        LLVMGEPSetNoWrapFlags(copy, 0);
    } else {
        LLVMSetNUW(copy, false);
        LLVMSetNSW(copy, LLVMGetNSW(copy) && !widening->mask);
    }
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

LLVMValueRef mask_for(const struct widening *widening, unsigned rows)
{
    return widening->mask ? build_folded_mask(widening->builder, widening->mask,
                                              rows * widening->tile.width, LLVMOr)
                          : NULL;
}

unsigned register_lanes(const struct widening *widening)
{
    return widening->request->compilation->vector_bytes / sizeof(float);
}

LLVMValueRef build_any(const struct widening *widening, LLVMValueRef mask)
{
    LLVMBuilderRef builder = widening->builder;
    mask = build_folded_mask(builder, mask, register_lanes(widening), LLVMOr);
    return LLVMBuildIsNotNull(builder, build_mask_bits(builder, mask), "");
}

LLVMValueRef build_all(const struct widening *widening, LLVMValueRef mask)
{
    LLVMBuilderRef builder = widening->builder;
    return LLVMBuildNot(builder, build_any(widening, LLVMBuildNot(builder, mask, "")), "");
}

LLVMValueRef spare_address(struct widening *widening, LLVMTypeRef pointer_type)
{
    if (!widening->spare_memory) {
        LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(pointer_type));
        widening->spare_memory =
            build_variable(widening->builder, LLVMArrayType2(byte, SPARE_BYTES));
        LLVMSetAlignment(widening->spare_memory, KERNEL_ALIGNMENT);
    }
    return LLVMBuildPointerCast(widening->builder, widening->spare_memory, pointer_type, "");
}

void remark(const struct widening *widening, const char *kind, const char *text)
{
    if (widening->request->remarks)
        add_remark(widening->request->remarks, kind,
                   LLVMGetCurrentDebugLocation2(widening->builder), text);
}
