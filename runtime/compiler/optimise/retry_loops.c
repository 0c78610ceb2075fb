/* A loop around a compare-and-exchange, as in an atomic sum of floats, would keep all its region
 * scalar. Such a loop waits for nobody, so it can become a call that each lane makes in turn. */
#include "runtime/compiler/analysis/costs.h"
#include "runtime/compiler/analysis/waits.h"
#include "runtime/compiler/lower/lower.h"
#include "runtime/compiler/optimise/optimise.h"

enum { LEAST_OTHER_WORK = 100 }; /* instructions, for vectors to gain more than the call loses */

/* Lists what the loop takes from outside, and finds the one value that it may give back. */
static bool find_interface(LLVMBasicBlockRef loop, GPtrArray *inputs, LLVMValueRef *result)
{
    *result = NULL;
    FOR_EACH_INSTRUCTION (instruction, loop) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, i);
            bool is_input = LLVMIsAArgument(operand) || (LLVMIsAInstruction(operand) &&
                                                         LLVMGetInstructionParent(operand) != loop);
            if (is_input && !g_ptr_array_find(inputs, operand, NULL))
                g_ptr_array_add(inputs, operand);
        }
        FOR_EACH_USE (use, instruction) {
            if (LLVMGetInstructionParent(LLVMGetUser(use)) == loop)
                continue;
            if ((*result && *result != instruction) || !element_bits(LLVMTypeOf(instruction)))
                return false;
            *result = instruction;
        }
    }
    return true;
}

static LLVMValueRef declare_function(const struct body *body, const GPtrArray *inputs,
                                     LLVMValueRef result)
{
    g_autofree LLVMTypeRef *types = NEW_ARRAY(LLVMTypeRef, inputs->len);
    for (guint i = 0; i < inputs->len; i++)
        types[i] = LLVMTypeOf(inputs->pdata[i]);
    LLVMTypeRef returned =
        result ? LLVMTypeOf(result) : LLVMVoidTypeInContext(body->compilation->context);
    LLVMValueRef function = LLVMAddFunction(body->compilation->module, "clscope.retry",
                                            LLVMFunctionType(returned, types, inputs->len, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    target_function(body->compilation, function);
    return function;
}

/* The copy has no source lines, so that it takes the call's when it is inlined again. */
static void copy_loop(LLVMValueRef function, LLVMBasicBlockRef loop, unsigned exit,
                      const GPtrArray *inputs, LLVMValueRef result)
{
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_insert(copies, inputs->pdata[i], LLVMGetParam(function, i));
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context_of(function), function, "");
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMBasicBlockRef end = append_block(builder, "");
    g_ptr_array_add(blocks, loop);
    clone_blocks(builder, blocks, copies, NULL);

    LLVMBasicBlockRef copy = g_hash_table_lookup(copies, loop);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(copy), exit, end);
    set_metadata(LLVMGetBasicBlockTerminator(copy), "llvm.loop", NULL);
    FOR_EACH_PHI (phi, loop) {
        LLVMValueRef first = LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) == loop);
        first = g_hash_table_lookup(copies, first) ?: first;
        LLVMAddIncoming(g_hash_table_lookup(copies, phi), &first, &entry, 1);
    }
    FOR_EACH_INSTRUCTION (instruction, copy)
        LLVMInstructionSetDebugLoc(instruction, NULL);
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMBuildBr(builder, copy);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRet(builder, result ? g_hash_table_lookup(copies, result) : NULL);
    relax_accesses(function);
}

static bool outline_loop(const struct body *body, LLVMBasicBlockRef loop)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    LLVMValueRef result, branch = LLVMGetBasicBlockTerminator(loop);
    if (LLVMGetNumSuccessors(branch) != 2 || !find_interface(loop, inputs, &result))
        return false;
    unsigned exit = LLVMGetSuccessor(branch, 0) == loop;
    LLVMValueRef function = declare_function(body, inputs, result);
    copy_loop(function, loop, exit, inputs, result);

    g_autoptr(LLVMBuilder) builder = builder_for(function);
    position_before(builder, branch);
    LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
                                       (LLVMValueRef *)inputs->pdata, inputs->len, "");
    LLVMBuildBr(builder, LLVMGetSuccessor(branch, exit));
    LLVMInstructionEraseFromParent(branch);
    for (LLVMValueRef old; (old = LLVMGetPreviousInstruction(call));) {
        if (LLVMGetFirstUse(old))
            LLVMReplaceAllUsesWith(old, old == result ? call : LLVMGetPoison(LLVMTypeOf(old)));
        LLVMInstructionEraseFromParent(old);
    }
    return true;
}

void outline_retry_loops(struct body *body)
{
    g_autoptr(Flow) flow = flow_create(body->function);
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    uint64_t retries = 0, other_work = 0;
    for (int n = 0; flow && n < flow->count; n++) {
        if (is_retry_loop(flow, n)) {
            g_ptr_array_add(loops, flow->nodes[n].block);
            retries += weight_of(&flow->nodes[flow->nodes[n].parent]);
            continue;
        }
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n])
            other_work += weight_of(&flow->nodes[n]) * scalar_cost(instruction);
    }
    FOR_EACH (LLVMBasicBlockRef, loop, loops)
        body->has_outlined_loops |=
            (body->has_barriers || other_work >= retries * LEAST_OTHER_WORK) &&
            outline_loop(body, loop);
}

bool inline_outlined_loops(struct compilation *compilation)
{
    bool any = false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        any |= compilation->bodies[i].has_outlined_loops;
    return !any || run_llvm_passes(compilation, "always-inline");
}
