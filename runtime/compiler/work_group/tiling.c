/* Chooses the work-items that run at once, from rough estimates of cost. */
#include "runtime/compiler/work_group/body.h"

#include "runtime/compiler/vectorise/vectorise.h"

enum {
    LOOP_WEIGHT_BITS = 4,       /* a loop is taken to run 16 times */
    WIDE_CODE_BUDGET = 3000,    /* vector instructions, which cost build time and cache */
    MOST_INSTRUCTIONS = 100000, /* in a region that is vectorised */
    SHORTEST_ROW = 4,
};

static uint64_t weight_of(const struct node *node)
{
    return UINT64_C(1) << (LOOP_WEIGHT_BITS * MIN(node->depth, 6));
}

static uint64_t bytes_of(LLVMTypeRef type)
{
    return (uint64_t)element_bits(type) / 8 * element_count(type);
}

static bool is_used(LLVMValueRef function, unsigned parameter)
{
    return LLVMGetFirstUse(LLVMGetParam(function, parameter)) != NULL;
}

static bool uses_dimension(LLVMValueRef function, unsigned dimension)
{
    return is_used(function, PARAMETER_LOCAL_ID + dimension) ||
           is_used(function, PARAMETER_GLOBAL_ID + dimension) ||
           is_used(function, PARAMETER_SHORT_GLOBAL_ID + dimension);
}

/* Whole vectors cost a shuffle wherever components are used, and components where they are loaded
 * or stored. */
bool prefers_components(const struct body *body)
{
    g_autoptr(Flow) flow = flow_create(body->function);
    g_autoptr(Analysis) group = flow ? analyse_group(flow) : NULL;
    uint64_t whole = 0, apart = 0;
    for (int n = 0; group && n < flow->count; n++) {
        FOR_EACH_IN_NODE(instruction, &flow->nodes[n])
        {
            if (is_uniform(group, instruction))
                continue;
            uint64_t weight = weight_of(&flow->nodes[n]);
            if (LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction)) {
                whole +=
                    weight *
                    g_bit_storage(element_count(LLVMTypeOf(LLVMGetOperand(instruction, 0))) - 1);
            } else if (LLVMIsAShuffleVectorInst(instruction)) {
                whole += weight * element_count(LLVMTypeOf(instruction));
            } else if (is_plain_access(instruction) && is_vector(accessed_type(instruction)) &&
                       !is_uniform(group, accessed_address(instruction))) {
                unsigned count = element_count(accessed_type(instruction));
                apart += weight * count * g_bit_storage(count - 1);
            }
        }
    }
    return whole > 0 && whole >= apart;
}

static uint64_t access_cost(struct stride stride, LLVMValueRef access)
{
    uint64_t size = bytes_of(accessed_type(access));
    uint64_t step = stride.step < 0 ? -(uint64_t)stride.step : (uint64_t)stride.step;
    if (stride.kind == STRIDE_ANY || step > 8 * size)
        return 12;
    return step > size ? 3 : 1;
}

static bool is_cheaper_across(const struct body *body)
{
    g_autoptr(Flow) flow = flow_create(body->function);
    if (!flow)
        return false;
    uint64_t costs[2] = {0, 0};
    for (unsigned d = 0; d < 2; d++) {
        g_autoptr(Analysis) analysis =
            analyse_tile(body, flow, d, (struct tile){SHORTEST_ROW, 1}, false);
        for (int n = 0; n < flow->count; n++)
            FOR_EACH_IN_NODE(access, &flow->nodes[n])
        if (is_plain_access(access))
            costs[d] +=
                weight_of(&flow->nodes[n]) *
                access_cost(shape_of(analysis, accessed_address(access)).along[AXIS_LANE], access);
    }
    return 3 * costs[1] < 2 * costs[0];
}

static bool tells_groups_apart(const struct body *body)
{
    const struct kernel_info *info = &body->kernel->info;
    bool tells = info->has_barriers || info->local_bytes;
    for (unsigned i = 0; i < info->argument_count; i++)
        tells |= info->arguments[i].kind == ARGUMENT_LOCAL;
    for (unsigned d = 0; d < 2; d++)
        tells |= is_used(body->function, PARAMETER_LOCAL_ID + d) ||
                 is_used(body->function, PARAMETER_GROUP_ID + d) ||
                 is_used(body->function, PARAMETER_LOCAL_SIZE + d);
    return tells;
}

void choose_dimension(struct body *body)
{
    struct kernel_info *info = &body->kernel->info;
    const uint32_t *local = info->required_local_size;
    info->merges_groups = !tells_groups_apart(body);
    if (local[0] && local[1] < SHORTEST_ROW && local[1] < local[0])
        info->vector_dimension = 0;
    else if (local[0] && local[0] < SHORTEST_ROW && local[0] < local[1] && !info->merges_groups)
        info->vector_dimension = 1;
    else
        info->vector_dimension = uses_dimension(body->function, 1) && is_cheaper_across(body);
}

/* What decides a region's tiles. Sizes are in bytes for one work-item. */
struct demands {
    uint64_t instructions;
    uint64_t widest;   /* of a value */
    uint64_t pressure; /* of the vectors that are live at once, where that matters most */
    unsigned period;   /* the longest row in which its guesses hold */
    bool has_loop, has_divergent_loop, transposes, reuses_across_rows;
};

/* Takes each vector to be live from its place in the order to its last use, or to the end of a loop
 * that uses it and that it comes from outside. */
static uint64_t estimate_pressure(const struct analysis *analysis, bool in_loops)
{
    const struct flow *flow = analysis->flow;
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    uint64_t bytes = 0, most = 0;
    for (int n = flow->count - 1; n >= 0; n--) {
        const struct node *node = &flow->nodes[n];
        bool counts = !in_loops || node->depth;
        for (LLVMValueRef at = node->is_empty ? NULL : LLVMGetLastInstruction(node->block); at;
             at = LLVMGetPreviousInstruction(at)) {
            if (g_hash_table_remove(live, at))
                bytes -= bytes_of(LLVMTypeOf(at));
            for (int i = 0; counts && !LLVMIsAPHINode(at) && i < LLVMGetNumOperands(at); i++) {
                LLVMValueRef operand = LLVMGetOperand(at, (unsigned)i);
                if (shape_of(analysis, operand).along[AXIS_LANE].kind != STRIDE_CONSTANT &&
                    !LLVMIsALoadInst(operand) && g_hash_table_add(live, operand))
                    bytes += bytes_of(LLVMTypeOf(operand));
            }
            most = counts ? MAX(most, bytes) : most;
        }
        if (!flow_is_loop_end(flow, n))
            continue;
        FOR_EACH_PHI (phi, flow->nodes[node->loop].block) {
            LLVMValueRef carried =
                LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 1) == node->block);
            if (shape_of(analysis, carried).along[AXIS_LANE].kind != STRIDE_CONSTANT &&
                g_hash_table_add(live, carried))
                bytes += bytes_of(LLVMTypeOf(carried));
        }
    }
    return most;
}

/* The largest power of two that divides `size`, or if that is very small, that fits in it. */
static unsigned fitting_width(unsigned size)
{
    unsigned divisor = size & -size;
    return divisor >= 2 * SHORTEST_ROW ? divisor : 1U << (g_bit_storage(size) - 1);
}

static void note_access(struct demands *demands, const struct analysis *analysis,
                        LLVMValueRef access)
{
    struct shape shape = shape_of(analysis, accessed_address(access));
    LLVMTypeRef type = accessed_type(access);
    demands->transposes |= !is_vector(type) &&
                           has_step(shape.along[AXIS_ROW], (int64_t)bytes_of(type)) &&
                           access_cost(shape.along[AXIS_LANE], access) > 3;
    demands->reuses_across_rows |=
        has_step(shape.along[AXIS_ROW], 0) && !has_step(shape.along[AXIS_LANE], 0);
}

static struct demands find_demands(const struct analysis *analysis)
{
    const struct flow *flow = analysis->flow;
    struct demands demands = {.widest = sizeof(float), .period = UINT_MAX};
    for (int n = 0; n < flow->count; n++) {
        demands.has_loop |= flow_is_header(flow, n);
        demands.has_divergent_loop |= analysis->nodes[n].loop_diverges;
        FOR_EACH_IN_NODE(instruction, &flow->nodes[n])
        {
            const struct value_facts *facts = facts_of(analysis, instruction);
            if (facts->guess && guess_period(instruction))
                demands.period = MIN(demands.period,
                                     fitting_width((unsigned)MIN(guess_period(instruction), 1024)));
            if (is_plain_access(instruction))
                note_access(&demands, analysis, instruction);
            if (facts->shape.along[AXIS_LANE].kind == STRIDE_CONSTANT)
                continue;
            demands.instructions += MAX(bytes_of(LLVMTypeOf(instruction)) / sizeof(float), 1);
            demands.widest = MAX(demands.widest, bytes_of(LLVMTypeOf(instruction)));
        }
    }
    demands.pressure = MAX(estimate_pressure(analysis, demands.has_loop), sizeof(float));
    return demands;
}

/* Several vectors in flight hide latency and share scalar work, while registers last. */
static unsigned choose_lanes(const struct body *body, const struct demands *demands,
                             unsigned narrow)
{
    const struct compilation *compilation = body->compilation;
    enum instruction_set set = compilation->instruction_set;
    uint64_t register_bytes =
        (set == ISA_AVX512 || set == ISA_NEON ? 32 : 16) * compilation->vector_bytes;
    unsigned lanes = narrow * (demands->reuses_across_rows && !demands->has_divergent_loop ? 8 : 4);
    while (lanes > narrow && (demands->pressure * lanes > register_bytes ||
                              demands->instructions * lanes * sizeof(float) >
                                  WIDE_CODE_BUDGET * compilation->vector_bytes))
        lanes /= 2;
    return demands->transposes && !demands->has_loop ? MAX(lanes, narrow * MIN(narrow, 8)) : lanes;
}

static struct tile choose_wide_tile(const struct body *body, const struct region *region,
                                    const struct demands *demands)
{
    const struct kernel_info *info = &body->kernel->info;
    unsigned along = info->vector_dimension;
    const uint32_t *local = info->required_local_size;
    if (!local[0] && !info->merges_groups)
        return (struct tile){0, 0};
    unsigned lanes = choose_lanes(body, demands, region->narrow_width);
    unsigned widest =
        !local[0] || (info->merges_groups && along == 0) ? lanes : fitting_width(local[along]);
    widest = MIN(widest, demands->period);
    unsigned tallest = local[0] ? local[!along] & -local[!along] : MAX_ROWS;
    if (!uses_dimension(region->function, !along) && !(local[0] && info->has_barriers))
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

static void choose_region_tiles(struct body *body, struct region *region)
{
    unsigned dimension = body->kernel->info.vector_dimension;
    unsigned vector_bytes = body->compilation->vector_bytes;
    LLVMValueRef culprit = NULL;
    region->flow = flow_create(region->function);
    const char *obstacle = find_obstacle(body, region, &culprit);
    if (obstacle) {
        add_remark(body->remarks, "scalar", culprit, obstacle);
        return;
    }
    struct tile probe = {MIN(2 * SHORTEST_ROW, vector_bytes / sizeof(float)),
                         uses_dimension(region->function, !dimension) ? 2 : 1};
    g_autoptr(Analysis) analysis = analyse_tile(body, region->flow, dimension, probe, true);
    struct demands demands = find_demands(analysis);
    join_adjacent_accesses(analysis);

    unsigned width = vector_bytes / sizeof(float);
    while (width > 2 && width * demands.widest > 4 * (uint64_t)vector_bytes)
        width /= 2;
    region->narrow_width = width;
    region->wide = choose_wide_tile(body, region, &demands);
    while (row_length(body) && region->narrow_width / 2 >= row_length(body))
        region->narrow_width /= 2;
}

void choose_tiles(struct body *body)
{
    struct kernel_info *info = &body->kernel->info;
    info->lanes = info->rows = 1;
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
