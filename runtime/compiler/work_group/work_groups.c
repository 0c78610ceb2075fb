/* The passes from a linked program to its kernels' entries. */
#include "runtime/compiler/work_group/body.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

/* On the code of one work-item. */
static const char simplify_bodies[] =
    "function(early-cse<memssa>,simplifycfg," COMBINE ",loop-mssa(loop-rotate,licm),"
    "loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn," COMBINE ",adce,simplifycfg)";
static const char tidy_regions[] = "function(mem2reg,adce)";
static const char optimise_entries[] =
    "globaldce,function(sroa,early-cse," COMBINE ",simplifycfg,loop-mssa(licm),adce)";

static bool is_ordered(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
                ((LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
                 !is_plain_access(instruction)))
                return true;
    return false;
}

static void open_body(struct body *body)
{
    body->regions = g_ptr_array_new();
    body->remarks = g_string_new(NULL);
    body_create(body);
    place_local_variables(body);
}

static void split_body(struct body *body)
{
    body->kernel->info.ordered = is_ordered(body->function);
    body->kernel->info.private_bytes = 0;
    place_private_variables(body);
    split_at_barriers(body);
}

static void finish_body(struct body *body)
{
    body->kernel->info.lanes = body->kernel->info.rows = 1;
    build_entry(body);
    FOR_EACH (LLVMValueRef, region, body->regions)
        LLVMDeleteFunction(region);
    g_ptr_array_unref(body->regions);
    body->kernel->info.remarks = g_string_free(body->remarks, false);
}

bool build_work_groups(struct compilation *compilation)
{
    if (!inline_functions(compilation))
        return false;
    size_t count = compilation->kernel_count;
    g_autofree struct body *bodies = g_new0(struct body, count);
    for (size_t i = 0; i < count; i++) {
        bodies[i] = (struct body){.compilation = compilation, .kernel = &compilation->kernels[i]};
        open_body(&bodies[i]);
    }
    /* Unrolling a loop around a barrier would only multiply the regions. */
    LLVMValueRef barrier = LLVMGetNamedFunction(compilation->module, BARRIER_NAME);
    if (barrier)
        add_attribute(barrier, LLVMAttributeFunctionIndex, "noduplicate", 0);
    bool ok =
        run_passes(compilation, compilation->optimise ? simplify_bodies : "function(simplifycfg)");

    for (size_t i = 0; i < count; i++)
        split_body(&bodies[i]);
    ok = ok && run_passes(compilation, tidy_regions);
    for (size_t i = 0; i < count; i++)
        finish_body(&bodies[i]);
    return ok && run_passes(compilation, compilation->optimise ? optimise_entries
                                                               : "globaldce,function(sroa,adce)");
}
