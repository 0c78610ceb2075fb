/* Chooses the work-items that run at once, from rough estimates of cost. */
#include "runtime/compiler/work_group/costs.h"

#include "runtime/compiler/vectorise/vectorise.h"

enum {
    /* Of a wide tile's vector instructions, which cost build time. Most go to code for one local
     * size, which only large launches get. */
    GENERIC_CODE_BUDGET = 250,
    SPECIALISED_CODE_BUDGET = 1200,
    /* The more lanes, the more of them idle in a divergent loop. That only pays in a short one,
     * which would otherwise wait for its own results. */
    DIVERGENT_CODE_BUDGET = 200,
    SIMPLE_TRANSPOSITION = 100,
    MOST_INSTRUCTIONS = 100000, /* in a region that is vectorised */
};

/* Several vectors in flight hide latency and share scalar work, while registers last. */
static unsigned choose_lanes(const struct compilation *compilation, const struct demands *demands,
                             unsigned narrow, uint64_t budget)
{
    if (demands->transposes && !demands->has_loop && demands->instructions < SIMPLE_TRANSPOSITION)
        return narrow * narrow;
    enum instruction_set set = compilation->instruction_set;
    uint64_t registers = set == ISA_AVX512 || set == ISA_NEON ? 32 : 16;
    unsigned lanes = narrow * (demands->reuses_across_rows && !demands->has_divergent_loop ? 8 : 4);
    while (lanes > narrow &&
           ((demands->has_divergent_loop &&
             demands->masked * lanes > DIVERGENT_CODE_BUDGET * narrow) ||
            demands->pressure * lanes > registers * compilation->vector_bytes ||
            demands->instructions * lanes * sizeof(float) > budget * compilation->vector_bytes))
        lanes /= 2;
    return lanes;
}

/* 0 if there is to be no wide tile. */
static unsigned choose_wide_lanes(const struct body *body, const struct demands *demands,
                                  unsigned narrow)
{
    struct kernel_info *info = &body->kernel->info;
    unsigned most = choose_lanes(body->compilation, demands, narrow, SPECIALISED_CODE_BUDGET);
    if (info->required_local_size[0])
        return most;
    if (!info->merges_groups)
        return 0;
    unsigned lanes = choose_lanes(body->compilation, demands, narrow, GENERIC_CODE_BUDGET);
    if (lanes == narrow && demands->instructions > GENERIC_CODE_BUDGET / 2)
        lanes = 0;
    info->held_back = lanes < most;
    return lanes;
}

static struct tile choose_wide_tile(const struct body *body, const struct region *region,
                                    const struct demands *demands)
{
    const struct kernel_info *info = &body->kernel->info;
    unsigned along = info->vector_dimension;
    const uint32_t *local = info->required_local_size;
    unsigned lanes = choose_wide_lanes(body, demands, region->narrow_width);
    if (!lanes)
        return (struct tile){0, 0};
    unsigned widest =
        !local[0] || (info->merges_groups && along == 0) ? lanes : fitting_width(local[along]);
    widest = MIN(widest, demands->period);
    unsigned tallest = local[0] ? local[!along] & -local[!along] : MAX_ROWS;
    if (!demands->takes_rows)
        tallest = 1;

    struct tile tile = {MIN(region->narrow_width, widest), 1};
    unsigned preferred_rows = demands->transposes ? MAX_ROWS : 4;
    while (tile.width * tile.rows < lanes) {
        bool may_grow = tile.rows < MIN(tallest, MAX_ROWS);
        if (may_grow && (tile.rows < preferred_rows || tile.width >= widest))
            tile.rows *= 2;
        else if (tile.width < widest)
            tile.width *= 2;
        else
            break;
    }
    return tile.width > 1 ? tile : (struct tile){0, 0};
}

/* 0 if groups are merged, or their size is not known. */
static unsigned row_length(const struct body *body)
{
    const struct kernel_info *info = &body->kernel->info;
    return info->merges_groups ? 0 : info->required_local_size[info->vector_dimension];
}

static const char *find_obstacle(const struct body *body, const struct region *region,
                                 LLVMValueRef *culprit)
{
    if (!region->flow)
        return "its control flow is too tangled";
    if (row_length(body) == 1)
        return "its groups are one work-item wide";
    g_autoptr(GPtrArray) instructions = instructions_of(region->function);
    if (instructions->len > MOST_INSTRUCTIONS)
        return "it is too large";
    return vectorise_obstacle(region->flow, culprit);
}

static uint64_t divergence_of(const struct analysis *analysis)
{
    uint64_t masked = 0;
    for (int n = 0; n < analysis->flow->count; n++)
        masked += analysis->nodes[n].mask_owner ? weight_of(&analysis->flow->nodes[n]) : 0;
    return masked;
}

/* An analysis for the smallest tile that shows all that a larger one would. */
static struct analysis *analyse_probe(const struct body *body, const struct flow *flow)
{
    unsigned dimension = body->kernel->info.vector_dimension;
    struct tile probe = {MIN(2 * SHORTEST_ROW, body->compilation->vector_bytes / sizeof(float)), 1};
    g_autoptr(Analysis) row = analyse_tile(body, flow, dimension, probe, true);
    if (!uses_dimension(flow->function, !dimension) &&
        !(body->kernel->info.has_barriers && known_local_size(body, !dimension) > 1))
        return g_steal_pointer(&row);
    probe.rows = 2;
    g_autoptr(Analysis) rows = analyse_tile(body, flow, dimension, probe, true);
    /* Rows that go different ways need masks that a single row does not. */
    return divergence_of(rows) > divergence_of(row) ? g_steal_pointer(&row)
                                                    : g_steal_pointer(&rows);
}

static LLVMValueRef copy_function(LLVMValueRef function)
{
    LLVMValueRef copy = LLVMAddFunction(LLVMGetGlobalParent(function), "clscope.region",
                                        LLVMGlobalGetValueType(function));
    g_autofree LLVMValueRef *parameters = NEW_ARRAY(LLVMValueRef, LLVMCountParams(copy));
    LLVMGetParams(copy, parameters);
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context_of(copy), copy, ""));
    clone_function(builder, function, parameters);
    LLVMBuildRetVoid(builder);
    return copy;
}

bool prepare_loops(struct body *body)
{
    bool any = false;
    for (unsigned i = 0; body->vectorises && i < body->region_count; i++) {
        struct region *region = &body->regions[i];
        g_autoptr(Flow) flow = flow_create(region->function);
        g_autoptr(Analysis) analysis = flow ? analyse_probe(body, flow) : NULL;
        if (!analysis)
            continue;
        if (find_stretch(analysis).exists && row_length(body) <= LONGEST_SCALAR_ROW)
            region->stretching = copy_function(region->function);
        any |= mark_row_walks(analysis);
    }
    return any;
}

static void choose_region_tiles(struct body *body, struct region *region)
{
    unsigned vector_bytes = body->compilation->vector_bytes;
    LLVMValueRef culprit = NULL;
    region->flow = flow_create(region->function);
    for (int n = 0; region->flow && n < region->flow->count; n++)
        if (region->flow->nodes[n].depth > body->kernel->info.loop_depth &&
            !flow_is_rare(region->flow, n))
            body->kernel->info.loop_depth = region->flow->nodes[n].depth;
    const char *obstacle = find_obstacle(body, region, &culprit);
    if (obstacle) {
        body->has_scalar_loops |= row_length(body) == 1;
        add_remark(body->remarks, "scalar", culprit ? LLVMInstructionGetDebugLoc(culprit) : NULL,
                   obstacle);
        return;
    }
    g_autoptr(Analysis) analysis = analyse_probe(body, region->flow);
    LLVMValueRef stretch = find_stretch(analysis).store;
    body->has_scalar_loops |= stretch || region->stretching;
    if (stretch) {
        add_remark(
            body->remarks, "loop", LLVMInstructionGetDebugLoc(stretch),
            "each work-item walks along a stretch of its own, so its loop is vectorised instead");
        return;
    }
    if (regroup_accesses(analysis)) {
        analysis_destroy(analysis);
        analysis = analyse_probe(body, region->flow);
    }
    struct demands demands = find_demands(analysis);

    if (demands.costly_access) {
        body->has_scalar_loops |= demands.has_loop;
        add_remark(body->remarks, "scattered", LLVMInstructionGetDebugLoc(demands.costly_access),
                   "it mostly loads and stores at scattered addresses, which is quicker for one "
                   "work-item at a time");
        if (is_plain_access(demands.costly_access))
            remark_on_pattern(body->remarks, analysis, demands.costly_access);
        return;
    }

    uint32_t *register_lanes = &body->kernel->info.register_lanes;
    unsigned filling = vector_bytes / (unsigned)MIN(demands.widest, sizeof(double));
    *register_lanes = MIN(*register_lanes ?: filling, filling);

    unsigned width = vector_bytes / sizeof(float);
    while (width > 2 && width * demands.widest > 4 * (uint64_t)vector_bytes)
        width /= 2;
    region->narrow_width = width;
    region->wide = choose_wide_tile(body, region, &demands);
    region->narrow_width = MIN(width, region->wide.width ?: width);
    while (row_length(body) && region->narrow_width / 2 >= row_length(body))
        region->narrow_width /= 2;
}

void choose_tiles(struct body *body)
{
    struct kernel_info *info = &body->kernel->info;
    info->lanes = info->rows = 1;
    info->held_back = false;
    info->loop_depth = info->register_lanes = 0;
    if (body->compilation->vectorise && !body->compilation->optimise)
        add_remark(body->remarks, "scalar", NULL, "it was built with -cl-opt-disable");
    for (unsigned i = 0; i < body->region_count; i++) {
        struct region *region = &body->regions[i];
        region->narrow_width = 1;
        if (body->vectorises)
            choose_region_tiles(body, region);
        struct tile largest = region->wide.width * region->wide.rows > region->narrow_width
                                  ? region->wide
                                  : (struct tile){region->narrow_width, 1};
        if (largest.width * largest.rows > info->lanes) {
            info->lanes = largest.width * largest.rows;
            info->rows = largest.rows;
        }
    }
}
