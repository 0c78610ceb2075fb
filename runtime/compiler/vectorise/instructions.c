#include "runtime/compiler/vectorise/widening.h"

static bool is_division(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

/* `value` in a row with a lane on, and otherwise `harmless`. */
static LLVMValueRef if_row_is_on(const struct widening *widening, unsigned row, LLVMValueRef value,
                                 LLVMValueRef harmless)
{
    unsigned width = widening->tile.width;
    LLVMValueRef lanes = build_slice(widening->builder, widening->mask, row * width, width);
    return LLVMBuildSelect(widening->builder, build_any(widening, lanes), value, harmless, "");
}

/* What LLVM knows of an operation holds only in lanes that are on, which the first may not be. */
static LLVMValueRef build_strided_first_lane(const struct widening *widening,
                                             LLVMValueRef instruction, unsigned row)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef left = first_lane(widening, LLVMGetOperand(instruction, 0), row);
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(builder, extension_opcode(instruction), left, LLVMTypeOf(instruction),
                             "");
    if (!LLVMIsABinaryOperator(instruction) || is_division(instruction))
        return NULL;
    if (opcode == LLVMOr && LLVMGetIsDisjoint(instruction))
        opcode = LLVMAdd;
    LLVMValueRef result = LLVMBuildBinOp(
        builder, opcode, left, first_lane(widening, LLVMGetOperand(instruction, 1), row), "");
    bool may_wrap =
        opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl;
    if (may_wrap && !widening->mask && LLVMIsAInstruction(result))
        LLVMSetNSW(result,
                   LLVMGetInstructionOpcode(instruction) == LLVMOr || LLVMGetNSW(instruction));
    return result;
}

static LLVMValueRef build_first_lane(struct widening *widening, LLVMValueRef instruction,
                                     unsigned row)
{
    LLVMBuilderRef builder = widening->builder;
    int64_t step = shape_of(widening->analysis, instruction).along[AXIS_LANE].step;
    bool guessed = facts_of(widening->analysis, instruction)->guess != GUESS_NONE;
    bool may_be_off = widening->mask && (rows_of(widening, instruction) > 1 || guessed);
    bool is_index = is_integer(LLVMTypeOf(instruction)) &&
                    (LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction));
    LLVMValueRef result = step || (is_index && (guessed || may_be_off))
                              ? build_strided_first_lane(widening, instruction, row)
                              : NULL;
    if (result)
        return result;
    if (may_be_off && LLVMIsALoadInst(instruction)) {
        LLVMValueRef address = first_lane(widening, accessed_address(instruction), row);
        address =
            if_row_is_on(widening, row, address, spare_address(widening, LLVMTypeOf(address)));
        result = LLVMBuildLoad2(builder, LLVMTypeOf(instruction), address, "");
        LLVMSetAlignment(result, LLVMGetAlignment(instruction));
        return result;
    }

    result = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
        LLVMSetOperand(result, i, first_lane(widening, LLVMGetOperand(instruction, i), row));
    if (may_be_off && is_division(instruction)) {
        if (rows_of(widening, instruction) > 1)
            LLVMSetOperand(result, 1,
                           if_row_is_on(widening, row, LLVMGetOperand(result, 1),
                                        integer_of(LLVMTypeOf(result), 1)));
        if (LLVMGetInstructionOpcode(result) == LLVMUDiv ||
            LLVMGetInstructionOpcode(result) == LLVMSDiv)
            LLVMSetExact(result, false);
    }
    if ((step || may_be_off) && LLVMIsAGetElementPtrInst(result))
        LLVMGEPSetNoWrapFlags(result, 0);
    LLVMInsertIntoBuilder(builder, result);
    return result;
}

/* Uniform operands stay scalar, so that a gather can use one base and 32-bit indices. */
static LLVMValueRef build_addresses(const struct widening *widening, LLVMValueRef gep,
                                    unsigned rows)
{
    unsigned count = (unsigned)LLVMGetNumOperands(gep);
    g_autofree LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
    bool any_vector = false;
    for (unsigned i = count; i-- > 0;) {
        LLVMValueRef operand = LLVMGetOperand(gep, i);
        bool scalar = is_uniform(widening->analysis, operand) && (i > 0 || any_vector);
        operands[i] =
            scalar ? first_lane(widening, operand, 0) : vector_of(widening, operand, rows);
        any_vector |= !scalar;
    }
    return LLVMBuildGEP2(widening->builder, LLVMGetGEPSourceElementType(gep), operands[0],
                         operands + 1, count - 1, "");
}

static LLVMValueRef build_select(const struct widening *widening, LLVMValueRef select,
                                 unsigned rows)
{
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    LLVMValueRef on = vector_of(widening, LLVMGetOperand(select, 1), rows);
    LLVMValueRef off = vector_of(widening, LLVMGetOperand(select, 2), rows);
    if (is_uniform(widening->analysis, condition) && !is_vector(LLVMTypeOf(condition)))
        return LLVMBuildSelect(widening->builder, first_lane(widening, condition, 0), on, off, "");
    return build_blend(widening->builder, vector_of(widening, condition, rows), on, off);
}

static LLVMValueRef build_arithmetic(const struct widening *widening, LLVMValueRef instruction,
                                     unsigned rows)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef left = vector_of(widening, LLVMGetOperand(instruction, 0), rows);
    if (LLVMIsACastInst(instruction)) {
        /* Before AVX-512 only the signed forms are single instructions. */
        if ((opcode == LLVMZExt || opcode == LLVMUIToFP) && LLVMGetNNeg(instruction))
            opcode = opcode == LLVMZExt ? LLVMSExt : LLVMSIToFP;
        return LLVMBuildCast(builder, opcode, left,
                             lanes_type(LLVMTypeOf(instruction), rows * widening->tile.width), "");
    }
    if (opcode == LLVMFNeg)
        return LLVMBuildFNeg(builder, left, "");
    if (opcode == LLVMFreeze)
        return LLVMBuildFreeze(builder, left, "");
    LLVMValueRef right = vector_of(widening, LLVMGetOperand(instruction, 1), rows);
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), left, right, "");
    if (opcode == LLVMFCmp)
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), left, right, "");
    return LLVMBuildBinOp(builder, opcode, left, right, "");
}

static LLVMValueRef build_vector_form(struct widening *widening, LLVMValueRef instruction)
{
    unsigned rows = rows_of(widening, instruction);
    if (LLVMIsAAtomicRMWInst(instruction))
        return widen_atomic(widening, instruction);
    if (calls_helper(instruction))
        return call_vector_form(widening, instruction);
    if (is_per_item(instruction))
        return replicate(widening, instruction);
    if (is_plain_access(instruction))
        return widen_access(widening, instruction);
    LLVMValueRef result = widen_components(widening, instruction);
    if (result)
        return result;
    if (is_division(instruction))
        return widen_division(widening, instruction);
    if (LLVMIsAGetElementPtrInst(instruction))
        return build_addresses(widening, instruction, rows);
    if (LLVMIsASelectInst(instruction))
        return build_select(widening, instruction, rows);
    if (LLVMIsACallInst(instruction))
        return widen_call(widening, instruction);
    result = build_arithmetic(widening, instruction, rows);
    copy_fast_math(instruction, result);
    return result;
}

void widen_instruction(struct widening *widening, LLVMValueRef instruction)
{
    if (is_hint(instruction) || is_inner_insertion(widening, instruction))
        return;
    if (is_collective(instruction)) {
        widen_collective(widening, instruction);
        return;
    }
    const struct value_facts *facts = facts_of(widening->analysis, instruction);
    if (facts->guess && !facts->is_proven)
        build_guess_check(widening, instruction);
    struct forms *forms = forms_of(widening, instruction);
    bool stores_rows =
        LLVMIsAStoreInst(instruction) && !is_uniform(widening->analysis, instruction);
    if (has_first_lanes(widening, instruction) && !stores_rows)
        for (unsigned row = 0; row < rows_of(widening, instruction); row++)
            forms->first[row] = build_first_lane(widening, instruction, row);
    if (has_own_vector(widening, instruction) || stores_rows)
        forms->vector = build_vector_form(widening, instruction);
}
