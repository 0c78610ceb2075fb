#include "runtime/compiler/lower/lower.h"

static unsigned address_space_of(LLVMValueRef address)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(address));
}

/* NULL for an operation that stays atomic. */
static LLVMValueRef build_new_value(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation,
                                    LLVMValueRef old, LLVMValueRef operand)
{
    static const LLVMOpcode opcodes[] = {[LLVMAtomicRMWBinOpAdd] = LLVMAdd,
                                         [LLVMAtomicRMWBinOpSub] = LLVMSub,
                                         [LLVMAtomicRMWBinOpAnd] = LLVMAnd,
                                         [LLVMAtomicRMWBinOpOr] = LLVMOr,
                                         [LLVMAtomicRMWBinOpXor] = LLVMXor};
    static const char *const intrinsics[] = {[LLVMAtomicRMWBinOpMax] = "smax",
                                             [LLVMAtomicRMWBinOpMin] = "smin",
                                             [LLVMAtomicRMWBinOpUMax] = "umax",
                                             [LLVMAtomicRMWBinOpUMin] = "umin"};
    if (operation < ARRAY_LENGTH(opcodes) && opcodes[operation])
        return LLVMBuildBinOp(builder, opcodes[operation], old, operand, "");
    if (operation < ARRAY_LENGTH(intrinsics) && intrinsics[operation])
        return build_binary_intrinsic(builder, intrinsics[operation], old, operand);
    return operation == LLVMAtomicRMWBinOpXchg ? operand : NULL;
}

/* One thread runs a whole group, so atomic operations on local memory need no lock. */
static void unlock(LLVMBuilderRef builder, LLVMValueRef atomic)
{
    position_before(builder, atomic);
    LLVMValueRef address = LLVMGetOperand(atomic, 0), operand = LLVMGetOperand(atomic, 1);
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(operand), address, "");
    if (LLVMIsAAtomicRMWInst(atomic)) {
        LLVMValueRef value = build_new_value(builder, LLVMGetAtomicRMWBinOp(atomic), old, operand);
        if (value) {
            LLVMBuildStore(builder, value, address);
            replace_instruction(atomic, old);
        }
        return;
    }
    LLVMValueRef equal = LLVMBuildICmp(builder, LLVMIntEQ, old, operand, "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, equal, LLVMGetOperand(atomic, 2), old, ""),
                   address);
    LLVMValueRef pair =
        LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
    replace_instruction(atomic, LLVMBuildInsertValue(builder, pair, equal, 1, ""));
}

/* A buffer in the program's own memory may be less aligned than its vector type asks. */
static bool may_be_unaligned(LLVMValueRef address)
{
    return address_space_of(address) != 0;
}

void relax_accesses(LLVMValueRef function)
{
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    g_autoptr(GPtrArray) instructions = instructions_of(function);
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) {
            if (address_space_of(LLVMGetOperand(instruction, 0)) == LOCAL_ADDRESS_SPACE)
                unlock(builder, instruction);
        } else if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
            if (may_be_unaligned(accessed_address(instruction)) &&
                !get_metadata(instruction, "nontemporal"))
                LLVMSetAlignment(instruction, MIN(LLVMGetAlignment(instruction), sizeof(double)));
        } else if (LLVMIsAMemIntrinsic(instruction)) {
            remove_attribute(instruction, 1, "align");
            remove_attribute(instruction, 2, "align");
        }
    }
}
