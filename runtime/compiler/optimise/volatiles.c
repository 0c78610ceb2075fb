/* Programs for GPUs use volatile to steer a GPU's compiler, on memory that here only one thread
 * sees. */
#include "runtime/compiler/analysis/waits.h"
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

static bool is_private(LLVMValueRef address)
{
    return LLVMIsAAllocaInst(underlying_pointer(address));
}

static bool is_local(LLVMValueRef address)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(address)) == LOCAL_ADDRESS_SPACE;
}

static void release_accesses(LLVMValueRef function, bool (*is_unshared)(LLVMValueRef address))
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (access, block)
            if (is_volatile(access) && is_unshared(accessed_address(access)))
                LLVMSetVolatile(access, false);
}

void release_unshared_accesses(struct body *body)
{
    release_accesses(body->function, is_private);
    if (!may_wait(body->function))
        release_accesses(body->function, is_local);
}
