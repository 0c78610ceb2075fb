/* A helper's one vector form takes each parameter in the most general shape that any call gives it.
 */
#include "runtime/compiler/analysis/analysis.h"

/* `wanted` maps each helper to its parameters' shapes so far. */
static void meet_calls(const struct body *body, const struct analysis *caller, GHashTable *wanted)
{
    for (int n = 0; n < caller->flow->count; n++) {
        FOR_EACH_IN_NODE (call, &caller->flow->nodes[n]) {
            struct helper *helper = called_helper(body, call);
            if (!helper)
                continue;
            unsigned count = LLVMGetNumArgOperands(call);
            if (!g_hash_table_contains(wanted, helper))
                g_hash_table_insert(wanted, helper, g_new0(struct shape, count));
            struct shape *shapes = g_hash_table_lookup(wanted, helper);
            for (unsigned i = 0; i < count; i++) {
                struct stride given = shape_of(caller, LLVMGetOperand(call, i)).along[AXIS_LANE];
                /* The helper could not tell where such an index wraps. */
                if (given.assumed)
                    given = (struct stride){STRIDE_LIKELY, given.step, false};
                shapes[i].along[AXIS_LANE] = stride_either(shapes[i].along[AXIS_LANE], given);
            }
        }
    }
}

void analyse_helpers(struct body *body)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct tile tile = {1, 1};
    for (unsigned i = 0; i < body->region_count; i++) {
        const struct region *region = &body->regions[i];
        if (region->narrow_width == 1 || !has_helper_calls(region->function))
            continue;
        tile.width = region->narrow_width;
        g_autoptr(Analysis) analysis =
            analyse_tile(body, region->flow, body->vector_dimension, tile, false);
        meet_calls(body, analysis, wanted);
    }
    for (guint i = body->helpers->len; i-- > 0;) {
        struct helper *helper = body->helpers->pdata[i];
        const struct shape *shapes = g_hash_table_lookup(wanted, helper);
        if (!shapes)
            continue;
        helper->analysis =
            analysis_create(&(struct analysis_request){.flow = helper->flow,
                                                       .tile = tile,
                                                       .parameters = shapes,
                                                       .small_objects = objects_are_small(body)});
        meet_calls(body, helper->analysis, wanted);
    }
}
