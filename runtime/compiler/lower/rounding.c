/* Fixes how every floating-point operation rounds, before anything depends on the launch. Generic
 * and specialised code, and scalar and vector code, then give the same bits. */
#include "runtime/compiler/lower/lower.h"

static LLVMFastMathFlags flags_of(LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && LLVMCanValueUseFastMathFlags(value)
               ? LLVMGetFastMathFlags(value)
               : LLVMFastMathNone;
}

/* LLVM is free to fuse an fmuladd or not, and does not choose alike for constants and variables. */
static LLVMValueRef build_multiply_add(const struct compilation *compilation,
                                       LLVMBuilderRef builder, LLVMValueRef operands[3])
{
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    if (compilation->instruction_set != ISA_SSE4)
        return build_intrinsic(builder, "fma", &type, 1, operands, 3);
    return LLVMBuildFAdd(builder, LLVMBuildFMul(builder, operands[0], operands[1], ""), operands[2],
                         "");
}

static bool is_fusable_product(LLVMValueRef value)
{
    return flags_of(value) & LLVMFastMathAllowContract &&
           LLVMGetInstructionOpcode(value) == LLVMFMul && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

/* NULL unless the instruction multiplies and adds, or may be fused with a product. */
static LLVMValueRef build_fused(const struct compilation *compilation, LLVMBuilderRef builder,
                                LLVMValueRef sum)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    bool is_whole = calls_intrinsic(sum, "fmuladd");
    if (!is_whole &&
        !((opcode == LLVMFAdd || opcode == LLVMFSub) && flags_of(sum) & LLVMFastMathAllowContract))
        return NULL;
    position_before(builder, sum);
    if (is_whole)
        return build_multiply_add(compilation, builder,
                                  (LLVMValueRef[]){LLVMGetOperand(sum, 0), LLVMGetOperand(sum, 1),
                                                   LLVMGetOperand(sum, 2)});
    unsigned side = !is_fusable_product(LLVMGetOperand(sum, 0));
    LLVMValueRef product = LLVMGetOperand(sum, side);
    if (!is_fusable_product(product))
        return NULL;
    LLVMValueRef operands[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1),
                               LLVMGetOperand(sum, !side)};
    unsigned subtracted = side ? 0 : 2;
    if (opcode == LLVMFSub)
        operands[subtracted] = LLVMBuildFNeg(builder, operands[subtracted], "");
    return build_multiply_add(compilation, builder, operands);
}

bool settle_rounding(struct compilation *compilation)
{
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module) {
        g_autoptr(GPtrArray) instructions = instructions_of(function);
        FOR_EACH (LLVMValueRef, instruction, instructions) {
            LLVMValueRef fused = build_fused(compilation, builder, instruction);
            if (fused)
                replace_instruction(instruction, fused);
        }
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (flags_of(instruction))
                    LLVMSetFastMathFlags(instruction, LLVMFastMathNone);
    }
    return true;
}
