/* Finds the regions that may be vectorised, and says why the others may not. */
#include "runtime/compiler/analysis/costs.h"
#include "runtime/compiler/analysis/obstacles.h"
#include "runtime/compiler/optimise/optimise.h"

static const char *obstacle_in_helpers(const struct body *body, GHashTable *obstacles,
                                       LLVMValueRef function, LLVMValueRef *culprit)
{
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            const char *obstacle = g_hash_table_lookup(obstacles, called_helper(body, call));
            if (obstacle) {
                *culprit = call;
                return obstacle;
            }
        }
    }
    return NULL;
}

/* `obstacles` has those of the helpers that the function may call. */
static const char *find_obstacle(const struct body *body, GHashTable *obstacles,
                                 const struct flow *flow, LLVMValueRef *culprit)
{
    if (row_length(body) == 1)
        return "its groups are one work-item wide";
    return vectorise_obstacle(flow, culprit)
               ?: obstacle_in_helpers(body, obstacles, flow->function, culprit);
}

static bool has_widened_index(const struct flow *flow)
{
    for (int n = 0; n < flow->count; n++)
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            bool is_narrow = false;
            for (int i = 1;
                 LLVMIsAGetElementPtrInst(instruction) && i < LLVMGetNumOperands(instruction);
                 i++) {
                LLVMValueRef index = LLVMGetOperand(instruction, (unsigned)i);
                is_narrow |= !LLVMIsAConstant(index) && element_bits(LLVMTypeOf(index)) < 64;
            }
            if (is_narrow || widens_index(instruction))
                return true;
        }
    return false;
}

/* `flow` is NULL for code that is too tangled to have one. */
static void measure_loop_depth(struct body *body, const struct flow *flow)
{
    for (int n = 0; flow && n < flow->count; n++)
        if (flow->nodes[n].depth > body->loop_depth && !flow_is_rare(flow, n))
            body->loop_depth = flow->nodes[n].depth;
}

static void screen_region(struct body *body, GHashTable *obstacles, struct region *region)
{
    LLVMValueRef culprit = NULL;
    region->flow = flow_create(region->function);
    measure_loop_depth(body, region->flow);
    /* A body in lockstep was found free of obstacles as a whole. */
    bool must_vectorise = needs_lockstep(body, region);
    const char *obstacle =
        must_vectorise ? NULL : find_obstacle(body, obstacles, region->flow, &culprit);
    if (obstacle) {
        body->has_scalar_loops |= row_length(body) == 1;
        add_remark(body->remarks, REMARK_SCALAR,
                   culprit ? LLVMInstructionGetDebugLoc(culprit) : NULL, obstacle);
        return;
    }
    g_autoptr(Analysis) probe = analyse_probe(body, region->flow);
    LLVMValueRef store = must_vectorise ? NULL : find_row_walk(probe).store;
    if (must_vectorise)
        g_clear_pointer(&region->short_row_copy, LLVMDeleteFunction);
    body->has_scalar_loops |= store || region->short_row_copy;
    if (store)
        add_remark(
            body->remarks, REMARK_LOOP, LLVMInstructionGetDebugLoc(store),
            "each work-item walks along a stretch of its own, so its loop is vectorised instead");
    else
        region->probe = g_steal_pointer(&probe);
    body->assumes_small_objects |=
        !store && objects_are_small(body) && has_widened_index(region->flow);
}

void screen_regions(struct body *body)
{
    g_autoptr(GHashTable) obstacles = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct helper *, helper, body->helpers) {
        LLVMValueRef culprit;
        helper->flow = flow_create(helper->function);
        const char *obstacle = find_obstacle(body, obstacles, helper->flow, &culprit);
        g_hash_table_insert(obstacles, helper, (char *)obstacle);
        body->assumes_small_objects |=
            !obstacle && objects_are_small(body) && has_widened_index(helper->flow);
    }
    for (unsigned i = 0; i < body->region_count; i++)
        screen_region(body, obstacles, &body->regions[i]);
}
