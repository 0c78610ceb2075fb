/* Tells the analysis how a body's parameters differ between work-items. */
#include "runtime/compiler/work_group/body.h"

#include "runtime/compiler/vectorise/vectorise.h"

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
    /* Work-items that take a lock in turn each load what the last one stored. */
    return analysis_create(&(struct analysis_request){
        .flow = flow, .tile = {2, 1}, .parameters = shapes, .loads_differ = find_wait(flow)});
}

struct analysis *analyse_tile(const struct body *body, const struct flow *flow, unsigned dimension,
                              struct tile tile, bool speculate)
{
    const struct kernel_info *info = &body->kernel->info;
    g_autofree struct shape *shapes = uniform_parameters(flow);
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        shapes[ids[i] + dimension].along[AXIS_LANE] = constant_stride(1);
        shapes[ids[i] + !dimension].along[AXIS_ROW] = constant_stride(1);
    }
    uint32_t slots_in_row = info->has_barriers ? known_local_size(body, dimension) : tile.width;
    shapes[PARAMETER_SLOT] =
        (struct shape){{constant_stride(1), slots_in_row ? constant_stride(slots_in_row) : any}};
    /* Without barriers, nothing in private memory outlives a tile. */
    LLVMValueRef scratch =
        info->has_barriers ? NULL : LLVMGetParam(flow->function, PARAMETER_PRIVATE_MEMORY);
    LLVMValueRef local_id = LLVMGetParam(flow->function, PARAMETER_LOCAL_ID + dimension);
    return analysis_create(
        &(struct analysis_request){flow, tile, shapes, speculate, local_id, scratch, false});
}
