/* Fixes how every floating-point operation rounds, before anything depends on the launch. Generic
 * and specialised code, and scalar and vector code, then give the same bits. */
#include "runtime/compiler/lower/lower.h"

/* LLVM is free to fuse an fmuladd or not, and does not choose alike for constants and variables. */
static LLVMValueRef build_multiply_add(const struct compilation *compilation,
                                       LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                               LLVMGetOperand(call, 2)};
    LLVMTypeRef type = LLVMTypeOf(call);
    position_before(builder, call);
    if (compilation->instruction_set != ISA_SSE4)
        return build_intrinsic(builder, "fma", &type, 1, operands, ARRAY_LENGTH(operands));
    return LLVMBuildFAdd(builder, LLVMBuildFMul(builder, operands[0], operands[1], ""), operands[2],
                         "");
}

bool settle_rounding(struct compilation *compilation)
{
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module) {
        g_autoptr(GPtrArray) instructions = instructions_of(function);
        FOR_EACH (LLVMValueRef, instruction, instructions) {
            if (calls_intrinsic(instruction, "fmuladd"))
                replace_instruction(instruction,
                                    build_multiply_add(compilation, builder, instruction));
            else if (LLVMCanValueUseFastMathFlags(instruction))
                LLVMSetFastMathFlags(instruction, LLVMFastMathNone);
        }
    }
    return true;
}
