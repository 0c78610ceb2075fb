#include "runtime/compiler/analysis/obstacles.h"

#include "runtime/compiler/analysis/waits.h"

/* Of a function that is vectorised. Beyond it, generating the code would take minutes. */
enum { MOST_INSTRUCTIONS = 100000 };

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
    if (!flow)
        return "its control flow is too tangled";
    g_autoptr(GPtrArray) instructions = instructions_of(flow->function);
    if (instructions->len > MOST_INSTRUCTIONS)
        return "it is too large";
    /* One lane could wait for ever for a lock that its neighbour holds. */
    *culprit = find_wait_among_lanes(flow);
    if (*culprit)
        return "work-items may wait for each other in this loop";
    for (int n = 0; n < flow->count; n++) {
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            if (!has_aggregate(instruction))
                continue;
            *culprit = instruction;
            return LLVMIsAAtomicCmpXchgInst(instruction)
                       ? "a compare-and-exchange has no vector form"
                       : "an operation on a whole struct or array has no vector form";
        }
    }
    return NULL;
}
