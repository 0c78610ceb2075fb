/* No vector unit divides integers. A real number with enough bits holds the quotient exactly. */
#include "runtime/compiler/vectorise/widening.h"

/* Operands below 2 to this power divide exactly as doubles. */
enum { EXACT_BITS = 52 };

static LLVMValueRef build_as_reals(LLVMBuilderRef builder, LLVMOpcode opcode, LLVMValueRef dividend,
                                   LLVMValueRef divisor)
{
    LLVMTypeRef type = LLVMTypeOf(dividend);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMContextRef context = context_of(dividend);
    LLVMTypeRef real = LLVMVectorType(element_bits(type) > 16 ? LLVMDoubleTypeInContext(context)
                                                              : LLVMFloatTypeInContext(context),
                                      element_count(type));
    LLVMOpcode to_real = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef ratio = LLVMBuildFDiv(builder, LLVMBuildCast(builder, to_real, dividend, real, ""),
                                       LLVMBuildCast(builder, to_real, divisor, real, ""), "");
    LLVMValueRef quotient =
        LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, type, "");
    if (opcode == LLVMSDiv || opcode == LLVMUDiv)
        return quotient;
    return LLVMBuildSub(builder, dividend, LLVMBuildMul(builder, quotient, divisor, ""), "");
}

/* Most 64-bit operands are sizes and indices, and small enough. The others go lane by lane. */
static LLVMValueRef build_long_division(struct widening *widening, LLVMValueRef instruction,
                                        LLVMValueRef dividend, LLVMValueRef divisor)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMTypeRef type = LLVMTypeOf(dividend);
    LLVMValueRef bits =
        build_blend(builder, mask_for(widening, rows_of(widening, instruction)),
                    LLVMBuildOr(builder, dividend, divisor, ""), LLVMConstNull(type));
    LLVMValueRef large = LLVMBuildICmp(builder, LLVMIntUGE, LLVMBuildFreeze(builder, bits, ""),
                                       integer_of(type, INT64_C(1) << EXACT_BITS), "");
    struct choice choice =
        choice_open(builder, LLVMBuildIsNull(builder, build_mask_bits(builder, large), ""));
    choice_end_way(
        builder, &choice, 0,
        build_as_reals(builder, LLVMGetInstructionOpcode(instruction), dividend, divisor));
    return choice_close(builder, &choice, replicate(widening, instruction));
}

LLVMValueRef widen_division(struct widening *widening, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned rows = rows_of(widening, instruction);
    LLVMValueRef dividend = vector_of(widening, LLVMGetOperand(instruction, 0), rows);
    LLVMValueRef divisor = vector_of(widening, LLVMGetOperand(instruction, 1), rows);
    LLVMTypeRef type = LLVMTypeOf(dividend);
    if (LLVMIsAConstant(divisor))
        return LLVMBuildBinOp(builder, opcode, dividend, divisor, "");
    if (element_bits(type) <= 32)
        return build_as_reals(builder, opcode, dividend, divisor);
    /* Older vector units cannot convert 64-bit integers. */
    enum instruction_set set = widening->request->compilation->instruction_set;
    if (element_bits(type) == 64 && (set == ISA_AVX512 || set == ISA_NEON) &&
        LLVMGetFirstUse(instruction))
        return build_long_division(widening, instruction, dividend, divisor);
    return LLVMBuildBinOp(
        builder, opcode, dividend,
        build_blend(builder, mask_for(widening, rows), divisor, integer_of(type, 1)), "");
}
