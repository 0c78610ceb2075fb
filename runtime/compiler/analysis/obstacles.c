#include "runtime/compiler/analysis/obstacles.h"

/* As the result of `while (atomic_or(lock, 1) & 1)` does, and the ticket of a work queue does not.
 */
static bool only_ends_loop(const struct flow *flow, LLVMValueRef value, unsigned depth)
{
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        bool tests = LLVMIsABinaryOperator(user) || LLVMIsAICmpInst(user);
        if (!flow_leaves_loop(flow, user) &&
            !(depth && tests && only_ends_loop(flow, user, depth - 1)))
            return false;
    }
    return true;
}

/* Whether a loop around it could be one that spins until another work-item stores. */
static bool polls(const struct flow *flow, LLVMValueRef instruction)
{
    if (!is_ordered_access(instruction) || !LLVMGetFirstUse(instruction))
        return false;
    if (!LLVMIsAAtomicRMWInst(instruction))
        return true;
    LLVMValueRef operand = LLVMGetOperand(instruction, 1);
    return LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg ||
           (LLVMIsAConstant(operand) && LLVMIsNull(operand)) ||
           only_ends_loop(flow, instruction, 3);
}

LLVMValueRef find_wait(const struct flow *flow)
{
    for (int n = 0; n < flow->count; n++) {
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            if (flow->nodes[n].depth && polls(flow, instruction))
                return instruction;
        }
    }
    return NULL;
}

static bool has_aggregate(LLVMValueRef instruction)
{
    for (int i = -1; i < LLVMGetNumOperands(instruction); i++) {
        LLVMTypeKind kind = LLVMGetTypeKind(
            LLVMTypeOf(i < 0 ? instruction : LLVMGetOperand(instruction, (unsigned)i)));
        if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
            return true;
    }
    return false;
}

const char *vectorise_obstacle(const struct flow *flow, LLVMValueRef *culprit)
{
    /* One lane could wait for ever for a lock that its neighbour holds. */
    static const char waits[] = "work-items may wait for each other through this atomic operation";
    *culprit = find_wait(flow);
    if (*culprit)
        return waits;
    for (int n = 0; n < flow->count; n++) {
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            if (!has_aggregate(instruction))
                continue;
            *culprit = instruction;
            return LLVMIsAAtomicCmpXchgInst(instruction)
                       ? waits
                       : "an operation on a whole struct or array has no vector form";
        }
    }
    return NULL;
}
