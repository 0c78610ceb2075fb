/* Tells the analysis how a body's parameters differ between work-items. */
#include "runtime/compiler/analysis/costs.h"

#include "runtime/compiler/analysis/waits.h"

static const enum parameter ids[] = {PARAMETER_LOCAL_ID, PARAMETER_GLOBAL_ID,
                                     PARAMETER_SHORT_GLOBAL_ID};
static const struct stride any = {STRIDE_ANY, 0, false};

static struct shape *uniform_parameters(const struct flow *flow)
{
    unsigned count = LLVMCountParams(flow->function);
    struct shape *shapes = g_new0(struct shape, MAX(count, PARAMETER_FIRST_ARGUMENT));
    for (unsigned i = 0; i < count; i++)
        shapes[i] = (struct shape){{constant_stride(0), constant_stride(0)}};
    return shapes;
}

struct analysis *analyse_group(const struct flow *flow)
{
    g_autofree struct shape *shapes = uniform_parameters(flow);
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
        for (unsigned d = 0; d < 3; d++)
            shapes[ids[i] + d].along[AXIS_LANE] = any;
    shapes[PARAMETER_SLOT].along[AXIS_LANE] = any;
    bool is_helper = attribute_is(flow->function, HELPER_ATTRIBUTE, "true");
    for (unsigned i = PARAMETER_FIRST_ARGUMENT; is_helper && i < LLVMCountParams(flow->function);
         i++)
        shapes[i].along[AXIS_LANE] = any;
    /* Work-items that take a lock in turn each load what the last one stored. */
    g_autofree bool *everywhere = NEW_ARRAY(bool, flow->count);
    memset(everywhere, find_wait(flow) != NULL, (size_t)flow->count);
    return analysis_create(&(struct analysis_request){
        .flow = flow, .tile = {2, 1}, .parameters = shapes, .loads_differ = everywhere});
}

struct analysis *analyse_shared_reads(const struct flow *flow, const bool *nodes)
{
    g_autofree struct shape *shapes = uniform_parameters(flow);
    return analysis_create(&(struct analysis_request){
        .flow = flow, .tile = {2, 1}, .parameters = shapes, .loads_differ = nodes});
}

struct analysis *analyse_tile(const struct body *body, const struct flow *flow, unsigned dimension,
                              struct tile tile, bool speculate)
{
    g_autofree struct shape *shapes = uniform_parameters(flow);
    uint32_t fold = has_folded_rows(body, flow->function) ? body->kernel->info.sub_group_size : 0;
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        shapes[ids[i] + dimension].along[AXIS_LANE] = constant_stride(1);
        shapes[ids[i] + (fold ? dimension : !dimension)].along[AXIS_ROW] =
            constant_stride(fold ?: 1);
    }
    uint32_t slots_in_row = fold
                                ?: body->has_barriers ? known_local_size(body, dimension)
                                                      : tile.width;
    shapes[PARAMETER_SLOT] =
        (struct shape){{constant_stride(1), slots_in_row ? constant_stride(slots_in_row) : any}};
    /* Without barriers, nothing in private memory outlives a tile. */
    LLVMValueRef scratch =
        body->has_barriers ? NULL : LLVMGetParam(flow->function, PARAMETER_PRIVATE_MEMORY);
    LLVMValueRef local_id = LLVMGetParam(flow->function, PARAMETER_LOCAL_ID + dimension);
    return analysis_create(&(struct analysis_request){
        flow, tile, shapes, speculate, local_id, scratch, NULL, objects_are_small(body),
        body->runs_in_lockstep, body->compilation->permutes_bytes});
}

static uint64_t divergence_of(const struct analysis *analysis)
{
    uint64_t masked = 0;
    for (int n = 0; n < analysis->flow->count; n++)
        masked += analysis->nodes[n].mask_owner ? weight_of(&analysis->flow->nodes[n]) : 0;
    return masked;
}

struct analysis *analyse_probe(const struct body *body, const struct flow *flow)
{
    unsigned dimension = body->vector_dimension;
    struct tile probe = {MIN(2 * SHORTEST_ROW, body->compilation->vector_bytes / sizeof(float)), 1};
    g_autoptr(Analysis) row = analyse_tile(body, flow, dimension, probe, true);
    if (!uses_dimension(flow->function, !dimension) && !has_folded_rows(body, flow->function) &&
        !(body->has_barriers && known_local_size(body, !dimension) > 1))
        return g_steal_pointer(&row);
    probe.rows = 2;
    g_autoptr(Analysis) rows = analyse_tile(body, flow, dimension, probe, true);
    /* Rows that go different ways need masks that a single row does not. */
    return divergence_of(rows) > divergence_of(row) ? g_steal_pointer(&row)
                                                    : g_steal_pointer(&rows);
}
