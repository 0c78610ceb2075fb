#include "runtime/compiler/analysis/barrier_liveness.h"

GPtrArray *barriers_crossed(LLVMValueRef value)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user)) {
            g_ptr_array_add(blocks, LLVMGetInstructionParent(user));
            continue;
        }
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == value)
                g_ptr_array_add(blocks, LLVMGetIncomingBlock(user, i));
    }

    GPtrArray *crossed = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (LLVMBasicBlockRef, block, blocks) {
        if (block == LLVMGetInstructionParent(value) || !g_hash_table_add(seen, block))
            continue;
        if (is_barrier(LLVMGetFirstInstruction(block)))
            g_ptr_array_add(crossed, block);
        FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
            g_ptr_array_add(blocks, LLVMGetInstructionParent(LLVMGetUser(use)));
    }
    return crossed;
}

bool crosses_barrier(LLVMValueRef value)
{
    g_autoptr(GPtrArray) crossed = barriers_crossed(value);
    return crossed->len > 0;
}
