/* Programs for GPUs use volatile to steer a GPU's compiler, on memory that here only one thread
 * sees. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/optimise/optimise.h"

/* A volatile variable that changes may be meant to keep a loop from being removed. */
static bool is_set_once(LLVMValueRef variable)
{
    unsigned stores = 0;
    FOR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) && accessed_address(user) == variable)
            stores++;
        else if (!LLVMIsALoadInst(user) && !calls_intrinsic(user, "lifetime"))
            return false;
    }
    return stores == 1;
}

static bool is_volatile(LLVMValueRef instruction)
{
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
           LLVMGetVolatile(instruction);
}

void release_volatile_indices(LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (variable, LLVMGetEntryBasicBlock(function)) {
        if (!LLVMIsAAllocaInst(variable) || !is_integer(LLVMGetAllocatedType(variable)) ||
            !is_set_once(variable))
            continue;
        bool is_read = false;
        FOR_EACH_USE (use, variable)
            is_read |= LLVMIsALoadInst(LLVMGetUser(use)) != NULL;
        FOR_EACH_USE (use, variable)
            if (is_read && is_volatile(LLVMGetUser(use)))
                LLVMSetVolatile(LLVMGetUser(use), false);
    }
}

/* A loop of one block that changes nothing, as in `while (*turn != own)`. */
static bool may_spin(LLVMBasicBlockRef block)
{
    bool repeats = false;
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
        repeats |= LLVMGetInstructionParent(LLVMGetUser(use)) == block;
    FOR_EACH_INSTRUCTION (instruction, block)
        if (LLVMIsAPHINode(instruction) || LLVMIsAStoreInst(instruction) ||
            LLVMIsACallInst(instruction))
            return false;
    return repeats;
}

void release_unshared_accesses(struct body *body)
{
    FOR_EACH_BLOCK (block, body->function) {
        if (may_spin(block))
            continue;
        FOR_EACH_INSTRUCTION (access, block) {
            if (!is_volatile(access))
                continue;
            LLVMValueRef address = accessed_address(access);
            if (LLVMGetPointerAddressSpace(LLVMTypeOf(address)) == LOCAL_ADDRESS_SPACE ||
                LLVMIsAAllocaInst(underlying_pointer(address)))
                LLVMSetVolatile(access, false);
        }
    }
}
