#include "runtime/compiler/lower/lower.h"

/* The divisor is mended without a look at the dividend, so that a uniform one stays uniform. */
static void guard_signed(LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(divisor);
    LLVMValueRef one = integer_of(type, 1);
    LLVMValueRef traps =
        LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildAdd(builder, divisor, one, ""), one, "");
    LLVMSetOperand(division, 1, LLVMBuildSelect(builder, traps, one, divisor, ""));
    if (LLVMGetInstructionOpcode(division) == LLVMSRem)
        return;

    LLVMValueRef dividend = LLVMGetOperand(division, 0);
    LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, divisor, integer_of(type, -1), "");
    LLVMSetOperand(
        division, 0,
        LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, dividend, ""), dividend, ""));
}

void guard_divisions(LLVMValueRef function)
{
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (division, block) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
            bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
            if (!is_signed && opcode != LLVMUDiv && opcode != LLVMURem)
                continue;
            LLVMValueRef divisor = LLVMGetOperand(division, 1);
            int64_t constant;
            if (constant_value(divisor, &constant) && constant > 0)
                continue;
            position_before(builder, division);
            if (is_signed)
                guard_signed(builder, division);
            else
                LLVMSetOperand(division, 1,
                               build_binary_intrinsic(builder, "umax", divisor,
                                                      integer_of(LLVMTypeOf(divisor), 1)));
        }
    }
}
