/* LLVM folds `i / 8 * 2` into `i >> 2 & ~1`, and `i % 8 * 2` into `i << 1 & 14`. Neither first step
 * has a stride that survives the second, so they are written out again. */
#include "runtime/compiler/optimise/optimise.h"

/* NULL unless the instruction is such a fold. */
static LLVMValueRef build_unfolded(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode != LLVMAnd && opcode != LLVMOr)
        return NULL;
    LLVMValueRef shift = LLVMGetOperand(instruction, 0), mask = LLVMGetOperand(instruction, 1);
    int64_t bits, distance;
    if (!LLVMIsABinaryOperator(shift) || !constant_value(mask, &bits) || !bits || bits == -1 ||
        !constant_value(LLVMGetOperand(shift, 1), &distance) || distance < 0 || distance > 16)
        return NULL;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef source = LLVMGetOperand(shift, 0);
    LLVMOpcode direction = LLVMGetInstructionOpcode(shift);
    position_before(builder, instruction);
    if (direction == LLVMShl && opcode == LLVMAnd)
        return LLVMBuildShl(builder,
                            LLVMBuildAnd(builder, source, integer_of(type, bits >> distance), ""),
                            LLVMGetOperand(shift, 1), "");

    int64_t fixed = __builtin_ctzll((uint64_t)(opcode == LLVMAnd ? bits : ~bits));
    if ((direction != LLVMLShr && direction != LLVMAShr) || !fixed ||
        distance + fixed >= element_bits(type))
        return NULL;
    LLVMValueRef quotient =
        LLVMBuildBinOp(builder, direction, source, integer_of(type, distance + fixed), "");
    return LLVMBuildBinOp(builder, opcode,
                          LLVMBuildShl(builder, quotient, integer_of(type, fixed), ""), mask, "");
}

void unfold_shifts(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        LLVMValueRef unfolded = build_unfolded(builder, instruction);
        if (unfolded)
            replace_instruction(instruction, unfolded);
    }
}
