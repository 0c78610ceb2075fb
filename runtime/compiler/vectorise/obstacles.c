#include "runtime/compiler/vectorise/vectorise.h"

/* Whether a loop around it could be one that spins until another work-item stores. */
static bool polls(LLVMValueRef instruction)
{
    if (!is_ordered_access(instruction) || !LLVMGetFirstUse(instruction))
        return false;
    if (!LLVMIsAAtomicRMWInst(instruction))
        return true;
    LLVMValueRef operand = LLVMGetOperand(instruction, 1);
    return LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg ||
           (LLVMIsAConstant(operand) && LLVMIsNull(operand));
}

static const char *instruction_obstacle(LLVMValueRef instruction, bool in_loop)
{
    /* One lane could wait for ever for a lock that its neighbour holds. */
    if (LLVMIsAAtomicCmpXchgInst(instruction) || (in_loop && polls(instruction)))
        return "work-items may wait for each other through this atomic operation";
    for (int i = -1; i < LLVMGetNumOperands(instruction); i++) {
        LLVMTypeKind kind = LLVMGetTypeKind(
            LLVMTypeOf(i < 0 ? instruction : LLVMGetOperand(instruction, (unsigned)i)));
        if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
            return "an operation on a whole struct or array has no vector form";
    }
    return NULL;
}

const char *vectorise_obstacle(const struct flow *flow, LLVMValueRef *culprit)
{
    for (int n = 0; n < flow->count; n++) {
        FOR_EACH_IN_NODE(instruction, &flow->nodes[n])
        {
            const char *obstacle = instruction_obstacle(instruction, flow->nodes[n].depth > 0);
            *culprit = instruction;
            if (obstacle)
                return obstacle;
        }
    }
    return NULL;
}
