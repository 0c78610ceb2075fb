/* Loops in which each work-item walks along a row of its own, as in `sum += a[i * n + k]`. */
#include "runtime/compiler/analysis/addresses.h"
#include "runtime/compiler/analysis/costs.h"
#include "runtime/compiler/optimise/optimise.h"

enum {
    UNROLLED_ELEMENTS = 8,      /* half a cache line of floats for each work-item */
    LARGEST_UNROLLED_LOOP = 48, /* instructions; in a longer one the loads matter little */
};

static bool walks_row(const struct analysis *analysis, LLVMValueRef load)
{
    return LLVMIsALoadInst(load) && joinable_elements(analysis, load) >= UNROLLED_ELEMENTS &&
           walks_on(load);
}

static bool mark_row_walks(const struct analysis *analysis)
{
    const struct flow *flow = analysis->flow;
    bool any = false;
    for (int n = 0; n < flow->count; n++) {
        if (flow->nodes[n].loop_end != n + 1 || analysis->nodes[n].loop_diverges)
            continue;
        bool walks = false, stores = false;
        unsigned size = 0;
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            walks |= walks_row(analysis, instruction);
            stores |= LLVMIsAStoreInst(instruction) || is_per_item(instruction);
            size++;
        }
        if (walks && !stores && size <= LARGEST_UNROLLED_LOOP) {
            set_loop_hints(LLVMGetBasicBlockTerminator(flow->nodes[n].block),
                           &(struct loop_hint){"llvm.loop.unroll.count", UNROLLED_ELEMENTS}, 1);
            any = true;
        }
    }
    return any;
}

static LLVMValueRef copy_function(LLVMValueRef function)
{
    LLVMValueRef copy = LLVMAddFunction(LLVMGetGlobalParent(function), "clscope.region",
                                        LLVMGlobalGetValueType(function));
    g_autofree LLVMValueRef *parameters = NEW_ARRAY(LLVMValueRef, LLVMCountParams(copy));
    LLVMGetParams(copy, parameters);
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context_of(copy), copy, ""));
    clone_into(builder, function, parameters);
    return copy;
}

static bool prepare_row_walks(struct body *body)
{
    bool any = false;
    for (unsigned i = 0; i < body->region_count; i++) {
        struct region *region = &body->regions[i];
        g_autoptr(Flow) flow = flow_create(region->function);
        g_autoptr(Analysis) analysis = flow ? analyse_probe(body, flow) : NULL;
        if (!analysis)
            continue;
        if (find_row_walk(analysis).exists && row_length(body) <= LONGEST_SCALAR_ROW)
            region->short_row_copy = copy_function(region->function);
        any |= mark_row_walks(analysis);
    }
    return any;
}

bool unroll_row_walks(struct compilation *compilation)
{
    bool any = false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        any |= prepare_row_walks(&compilation->bodies[i]);
    return !any ||
           run_llvm_passes(compilation, "function(loop-unroll<no-partial;no-runtime;no-peeling>,"
                                        "early-cse," SIMPLIFY_CFG "," LOOP_FORM ")");
}

bool vectorise_loops(struct compilation *compilation)
{
    bool any = false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        any |= compilation->bodies[i].has_scalar_loops;
    return !any ||
           run_llvm_passes(compilation, "function(loop-vectorize," COMBINE "," SIMPLIFY_CFG ")");
}
