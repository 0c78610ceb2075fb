/* The passes from a linked program to its kernels' entries. */
#include "runtime/compiler/work_group/costs.h"

#include <string.h>

#define COMBINE "instcombine<no-verify-fixpoint>"
/* Turning branches into tables would turn them into gathers. */
#define SIMPLIFY "simplifycfg<no-switch-to-lookup>"

static const char simplify_bodies[] =
    "function(early-cse<memssa>," SIMPLIFY "," COMBINE ",loop-mssa(loop-rotate,licm),"
    "loop(loop-unroll-full),sroa,gvn<no-pre;no-load-pre>," COMBINE ",adce," SIMPLIFY "," FLOW_PASSES
    ")";
static const char take_vectors_apart[] =
    "function(scalarizer,early-cse," COMBINE ",adce," FLOW_PASSES ")";
static const char simplify_regions[] =
    "function(mem2reg,early-cse,adce," SIMPLIFY ",loop-mssa(licm)," FLOW_PASSES ")";
static const char unroll_marked_loops[] =
    "function(loop-unroll<no-partial;no-runtime;no-peeling>,early-cse," SIMPLIFY "," FLOW_PASSES
    ")";
static const char optimise_entries[] = "globaldce,function(sroa,early-cse," COMBINE "," SIMPLIFY
                                       ",loop-mssa(licm),early-cse<memssa>,adce)";

static const char vectorise_loops[] = "function(loop-vectorize," COMBINE "," SIMPLIFY ")";

static void describe_body(struct body *body)
{
    struct kernel_info *info = &body->kernel->info;
    info->ordered = info->has_barriers = info->merges_groups = false;
    info->private_bytes = info->vector_dimension = 0;
    FOR_EACH_BLOCK (block, body->function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            info->has_barriers |= strcmp(callee_name(instruction), BARRIER_NAME) == 0;
            info->ordered |= is_ordered_access(instruction) || LLVMIsAFenceInst(instruction);
        }
    }
}

static bool prepare_bodies(struct compilation *compilation, struct body *bodies)
{
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        bodies[i] = (struct body){.compilation = compilation,
                                  .kernel = &compilation->kernels[i],
                                  .vectorises = compilation->vectorise && compilation->optimise,
                                  .remarks = g_string_new(NULL)};
        body_create(&bodies[i]);
        place_local_variables(&bodies[i]);
        describe_body(&bodies[i]);
        separate_buffers(&bodies[i]);
    }
    /* Unrolling a loop around a barrier would only multiply the regions. */
    LLVMValueRef barrier = LLVMGetNamedFunction(compilation->module, BARRIER_NAME);
    if (barrier)
        add_attribute(barrier, LLVMAttributeFunctionIndex, "noduplicate", 0);
    return run_passes(compilation,
                      compilation->optimise ? simplify_bodies : "function(simplifycfg)");
}

/* Passes run on the whole module, but for functions that are marked optnone. */
static bool choose_vector_layouts(struct compilation *compilation, struct body *bodies)
{
    bool any = false;
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        if (bodies[i].vectorises && prefers_components(&bodies[i]))
            any = true;
        else
            add_attribute(bodies[i].function, LLVMAttributeFunctionIndex, "optnone", 0);
    }
    bool ok = !any || run_passes(compilation, take_vectors_apart);
    for (size_t i = 0; i < compilation->kernel_count; i++)
        remove_attribute(bodies[i].function, LLVMAttributeFunctionIndex, "optnone");
    return ok;
}

static bool split_bodies(struct compilation *compilation, struct body *bodies)
{
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        if (bodies[i].vectorises) {
            release_unshared_accesses(bodies[i].function);
            unfold_shifts(bodies[i].function);
        }
        describe_body(&bodies[i]);
        compilation->kernels[i].info.fears_overlap =
            bodies[i].vectorises && fears_overlap(&bodies[i]);
        compilation->kernels[i].info.max_item_steps = most_steps(bodies[i].function);
        keep_tallies(&bodies[i]);
        bodies[i].has_outlined_loops = bodies[i].vectorises && outline_retry_loops(&bodies[i]);
        place_private_variables(&bodies[i]);
        if (bodies[i].vectorises)
            choose_dimension(&bodies[i]);
        split_at_barriers(&bodies[i]);
    }
    if (!run_passes(compilation, compilation->optimise ? simplify_regions : "function(mem2reg)"))
        return false;
    bool unrolls = false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        unrolls |= prepare_loops(&bodies[i]);
    return !unrolls || run_passes(compilation, unroll_marked_loops);
}

static void finish_body(struct body *body)
{
    choose_tiles(body);
    build_entry(body);
    relax_accesses(body->kernel->entry);
    for (unsigned i = 0; i < body->region_count; i++) {
        flow_destroy(body->regions[i].flow);
        g_clear_pointer(&body->regions[i].followers, g_array_unref);
        g_clear_pointer(&body->regions[i].stretching, LLVMDeleteFunction);
        LLVMDeleteFunction(body->regions[i].function);
    }
    g_free(body->regions);
    body->kernel->info.remarks = keep(body->compilation, g_string_free(body->remarks, false));
}

static bool finish_bodies(struct compilation *compilation, struct body *bodies)
{
    bool has_outlined_loops = false, has_scalar_loops = false;
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        finish_body(&bodies[i]);
        has_outlined_loops |= bodies[i].has_outlined_loops;
        has_scalar_loops |= bodies[i].has_scalar_loops;
    }
    return dump_module(compilation, "entries") &&
           (!has_outlined_loops || run_passes(compilation, "always-inline")) &&
           run_passes(compilation,
                      compilation->optimise ? optimise_entries : "globaldce,function(sroa,adce)") &&
           (!has_scalar_loops || run_passes(compilation, vectorise_loops));
}

bool build_work_groups(struct compilation *compilation)
{
    if (!inline_functions(compilation))
        return false;
    g_autofree struct body *bodies = NEW_ARRAY(struct body, compilation->kernel_count);
    if (!prepare_bodies(compilation, bodies) || !choose_vector_layouts(compilation, bodies) ||
        !split_bodies(compilation, bodies))
        return false;
    return dump_module(compilation, "regions") && finish_bodies(compilation, bodies);
}
