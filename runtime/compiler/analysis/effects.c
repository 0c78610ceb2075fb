#include "runtime/compiler/analysis/effects.h"

#include "runtime/compiler/analysis/costs.h"
#include "runtime/compiler/analysis/waits.h"

/* The bytes that a memcpy or memset moves, 0 for another instruction, or UINT64_MAX if unknown. */
static uint64_t bytes_moved(LLVMValueRef instruction)
{
    int64_t length = 0;
    if (LLVMIsAMemIntrinsic(instruction) &&
        !(constant_value(LLVMGetOperand(instruction, 2), &length) && length <= INT32_MAX))
        return UINT64_MAX;
    return (uint64_t)length;
}

static uint64_t most_steps(LLVMValueRef function)
{
    g_autoptr(Flow) flow = flow_create(function);
    if (!flow)
        return UINT64_MAX;
    uint64_t steps = 0;
    for (int n = 0; n < flow->count; n++) {
        if (flow_is_header(flow, n))
            return UINT64_MAX;
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            bool calls_own =
                *callee_name(instruction) && !LLVMIsDeclaration(LLVMGetCalledValue(instruction));
            if (calls_own || bytes_moved(instruction) == UINT64_MAX)
                return UINT64_MAX;
            steps += max_u64(scalar_cost(instruction), 1) + bytes_moved(instruction) / sizeof(long);
        }
    }
    return steps;
}

void find_effects(struct body *body)
{
    body->ordered = body->has_barriers = body->has_collectives = false;
    FOR_EACH_BLOCK (block, body->function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            body->has_barriers |= is_barrier(instruction);
            body->has_collectives |= is_collective(instruction);
            body->ordered |= is_ordered_access(instruction) || LLVMIsAFenceInst(instruction);
        }
    }
}

void find_final_effects(struct body *body)
{
    find_effects(body);
    body->max_item_steps = most_steps(body->function);
    body->may_wait = !body->vectorises || may_wait(body->function);
}
