/* Where the options allow it, a sum along a work-item's own row is kept in several partial sums, so
 * that no addition waits for the one before. This is done before anything depends on the launch,
 * and so rounds alike in every form of the kernel. */
#include "runtime/compiler/analysis/addresses.h"
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/optimise/optimise.h"

enum {
    PARTIAL_SUMS = 8,        /* two additions a cycle, each of which takes up to four */
    LARGEST_LOOP = 32,       /* instructions; in a longer one the additions do not set the pace */
    DEEPEST_EXPRESSION = 12, /* of an address */
};

static bool may_reorder(LLVMValueRef instruction)
{
    return LLVMCanValueUseFastMathFlags(instruction) &&
           LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc;
}

/* Whether the value may differ between work-items: it rests on a call, such as get_global_id, or on
 * a helper's parameter. */
static bool may_be_own(LLVMValueRef value, unsigned depth)
{
    if (LLVMIsAArgument(value))
        return LLVMGetLinkage(LLVMGetParamParent(value)) == LLVMInternalLinkage;
    if (!LLVMIsAInstruction(value) || LLVMIsACallInst(value))
        return LLVMIsACallInst(value) != NULL;
    for (int i = 0; depth && i < MIN(LLVMGetNumOperands(value), 2); i++)
        if (may_be_own(LLVMGetOperand(value, (unsigned)i), depth - 1))
            return true;
    return false;
}

static bool sums_own_row(const struct node *loop)
{
    bool sums = false, is_own = false;
    unsigned size = 0;
    FOR_EACH_IN_NODE (instruction, loop) {
        bool is_real = LLVMCanValueUseFastMathFlags(instruction);
        bool rounds =
            is_real && (LLVMIsABinaryOperator(instruction) || LLVMIsACallInst(instruction));
        if (LLVMIsAStoreInst(instruction) || is_per_item(instruction) ||
            (rounds && !may_reorder(instruction)) ||
            (LLVMIsALoadInst(instruction) && !walks_on(instruction)))
            return false;
        sums |= is_real && LLVMIsAPHINode(instruction);
        is_own |= LLVMIsALoadInst(instruction) &&
                  may_be_own(accessed_address(instruction), DEEPEST_EXPRESSION);
        size++;
    }
    return sums && is_own && size <= LARGEST_LOOP;
}

static bool mark_sums(LLVMValueRef function)
{
    static const struct loop_hint hints[] = {{"llvm.loop.vectorize.enable", 1},
                                             {"llvm.loop.vectorize.width", 1},
                                             {"llvm.loop.interleave.count", PARTIAL_SUMS}};
    g_autoptr(Flow) flow = flow_create(function);
    bool any = false;
    for (int n = 0; flow && n < flow->count; n++) {
        if (flow->nodes[n].loop_end == n + 1 && sums_own_row(&flow->nodes[n])) {
            set_loop_hints(LLVMGetBasicBlockTerminator(flow->nodes[n].block), hints,
                           ARRAY_LENGTH(hints));
            any = true;
        }
    }
    return any;
}

/* A quick test, which takes any phi for a loop. */
static bool has_licensed_loop(LLVMValueRef function)
{
    bool has_licence = false, has_loop = false;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block)
            has_licence |= may_reorder(instruction);
        has_loop |= LLVMIsAPHINode(LLVMGetFirstInstruction(block)) != NULL;
    }
    return has_licence && has_loop;
}

/* LLVM does not know that it may move get_global_id out of a loop. */
static void hoist_queries(LLVMValueRef function)
{
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    g_autoptr(GPtrArray) instructions = instructions_of(function);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    FOR_EACH (LLVMValueRef, call, instructions) {
        enum group_builtin builtin = group_builtin_of(callee_name(call));
        if (builtin == BUILTIN_NONE || builtin > BUILTIN_GROUP_COUNT ||
            !LLVMIsAConstant(LLVMGetOperand(call, 0)) || LLVMGetInstructionParent(call) == entry)
            continue;
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(entry));
        replace_instruction(call, clone_instruction(builder, call, NULL));
    }
}

bool reorder_sums(struct compilation *compilation)
{
    g_autoptr(GPtrArray) licensed = g_ptr_array_new();
    FOR_EACH_FUNCTION (function, compilation->module)
        if (has_licensed_loop(function))
            g_ptr_array_add(licensed, function);
    FOR_EACH (LLVMValueRef, function, licensed)
        hoist_queries(function);
    if (!run_llvm_passes_on(compilation, licensed,
                            "function(loop-mssa(loop-rotate,licm)," SIMPLIFY_CFG "," LOOP_FORM ")"))
        return false;
    g_autoptr(GPtrArray) marked = g_ptr_array_new();
    FOR_EACH (LLVMValueRef, function, licensed)
        if (mark_sums(function))
            g_ptr_array_add(marked, function);
    return run_llvm_passes_on(
        compilation, marked,
        "function(loop-vectorize<interleave-forced-only;vectorize-forced-only>)");
}
