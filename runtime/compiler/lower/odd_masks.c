/* LLVM 19 pads a vector whose length is no power of two. With AVX-512, if it finds the padding of
 * an extended mask to be zero, it turns `x + sext(mask)` into `x - zext(mask)` and back without
 * end. It finds nothing about a frozen mask, and a freeze costs no instruction. */
#include "runtime/compiler/lower/odd_masks.h"

#include "runtime/compiler/ir/ir.h"

static bool extends_odd_mask(LLVMValueRef value)
{
    if (!LLVMIsASExtInst(value) && !LLVMIsAZExtInst(value))
        return false;
    LLVMValueRef mask = LLVMGetOperand(value, 0);
    unsigned length = element_count(LLVMTypeOf(mask));
    return element_bits(LLVMTypeOf(mask)) == 1 && length & (length - 1) && !LLVMIsAFreezeInst(mask);
}

static void freeze_masks_of(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    for (unsigned i = 0; (opcode == LLVMAdd || opcode == LLVMSub) && i < 2; i++) {
        LLVMValueRef term = LLVMGetOperand(instruction, i);
        if (!extends_odd_mask(term))
            continue;
        position_before(builder, term);
        LLVMSetOperand(term, 0, LLVMBuildFreeze(builder, LLVMGetOperand(term, 0), ""));
    }
}

bool freeze_odd_masks(struct compilation *compilation)
{
    if (compilation->instruction_set != ISA_AVX512)
        return true;
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                freeze_masks_of(builder, instruction);
    return true;
}
