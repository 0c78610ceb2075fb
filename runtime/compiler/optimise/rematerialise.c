/* Builds indices and addresses again where they are used, from the work-item's ids and values that
 * the group shares. They then need no room at barriers, and their strides stay in sight. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/analysis/barrier_liveness.h"
#include "runtime/compiler/optimise/optimise.h"

/* For one value. Most are on scalars that the lanes share, so many cost less than a gather. */
enum { MOST_OPERATIONS = 48 };

/* Turns `for (i = own; ...; i += shared)` into own plus a counter that the group shares. */
static void share_counter(const struct analysis *group, LLVMValueRef phi, int header)
{
    const struct flow *flow = group->flow;
    unsigned back = LLVMGetIncomingBlock(phi, 1) == flow->nodes[flow->nodes[header].loop_end].block;
    LLVMValueRef next = LLVMGetIncomingValue(phi, back), first = LLVMGetIncomingValue(phi, !back);
    if (!LLVMIsAInstruction(next) || LLVMGetNumOperands(next) != 2)
        return;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(next);
    unsigned own = opcode == LLVMAdd && LLVMGetOperand(next, 1) == phi;
    LLVMValueRef step = LLVMGetOperand(next, !own);
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) ||
        LLVMGetOperand(next, own) != phi || !is_uniform(group, step) ||
        (LLVMIsAInstruction(step) && !facts_of(group, step)))
        return;

    g_autoptr(LLVMBuilder) builder = builder_for(phi);
    position_before(builder, phi);
    LLVMValueRef counter = LLVMBuildPhi(builder, LLVMTypeOf(step), "");
    position_before(builder, next);
    LLVMValueRef values[] = {LLVMConstNull(LLVMTypeOf(step)),
                             LLVMBuildAdd(builder, counter, step, "")};
    LLVMBasicBlockRef blocks[] = {LLVMGetIncomingBlock(phi, !back),
                                  LLVMGetIncomingBlock(phi, back)};
    LLVMAddIncoming(counter, values, blocks, 2);

    position_after(builder, phi);
    LLVMReplaceAllUsesWith(
        phi, opcode == LLVMGetElementPtr
                 ? LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(next), first, &counter, 1, "")
                 : LLVMBuildBinOp(builder, opcode, first, counter, ""));
}

static bool is_cheap(LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    return (is_integer(type) || is_pointer(type)) && !LLVMIsAPHINode(instruction) &&
           !LLVMIsALoadInst(instruction) && !is_per_item(instruction);
}

/* Takes the value's operations from `budget`, and tells whether that was enough. */
static bool can_recompute(const struct analysis *group, LLVMValueRef value, int *budget)
{
    if (!LLVMIsAInstruction(value) || is_uniform(group, value))
        return true;
    if (!is_cheap(value) || --*budget < 0)
        return false;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        if (!can_recompute(group, LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

static LLVMValueRef build_again(LLVMBuilderRef builder, LLVMValueRef value, void *unused)
{
    (void)unused;
    return clone_instruction(builder, value, NULL);
}

void rematerialise(struct body *body)
{
    g_autoptr(Flow) flow = body->has_barriers ? flow_create(body->function) : NULL;
    if (!flow)
        return;
    g_autoptr(Analysis) before = analyse_group(flow);
    g_autoptr(GPtrArray) replaced = g_ptr_array_new();
    for (int n = 0; n < flow->count; n++) {
        if (!flow_is_header(flow, n))
            continue;
        FOR_EACH_PHI (phi, flow->nodes[n].block) {
            if (!is_uniform(before, phi) && crosses_barrier(phi))
                share_counter(before, phi, n);
            if (!LLVMGetFirstUse(phi))
                g_ptr_array_add(replaced, phi);
        }
    }
    FOR_EACH (LLVMValueRef, phi, replaced)
        LLVMInstructionEraseFromParent(phi);

    g_autoptr(Analysis) group = analyse_group(flow);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (int n = 0; n < flow->count; n++) {
        FOR_EACH_IN_NODE (value, &flow->nodes[n]) {
            int budget = MOST_OPERATIONS;
            /* A shared pointer that went through memory would no longer show its buffer. */
            if (is_uniform(group, value)
                    ? LLVMIsAGetElementPtrInst(value) || LLVMIsAAddrSpaceCastInst(value)
                    : can_recompute(group, value, &budget))
                g_ptr_array_add(candidates, value);
        }
    }
    /* Users come first, because their copies make their operands cross in turn. */
    for (guint i = candidates->len; i-- > 0;) {
        LLVMValueRef value = candidates->pdata[i];
        if (crosses_barrier(value))
            rebuild_at_uses(value, build_again, NULL);
        if (!LLVMGetFirstUse(value))
            LLVMInstructionEraseFromParent(value);
    }
}
