/* What the entry does between regions for collectives that do not run in lockstep; see
 * lower/collectives.c. Work-items' slots are their local linear ids. */
#include "runtime/compiler/emit/entry.h"

#include "runtime/compiler/ir/lanes.h"
#include "runtime/compiler/lower/lower.h"
#include "runtime/compiler/vectorise/collectives.h"

/* The work-items that a work-group's collective takes at a time, on every target. */
enum { GROUP_LANES = 16 };

/* A loop over the group's slots. */
struct sweep {
    const struct entry *entry;
    unsigned lanes;
    struct counted_loop loop;
    LLVMValueRef mask; /* of the slots that have work-items */
};

static struct sweep sweep_open(const struct entry *entry, unsigned lanes)
{
    LLVMBuilderRef builder = entry->builder;
    LLVMValueRef count =
        LLVMBuildMul(builder, LLVMBuildMul(builder, entry->extent[0], entry->extent[1], ""),
                     entry->extent[2], "");
    struct counted_loop loop = loop_open(builder, LLVMConstNull(entry->size_type), count, lanes);
    LLVMTypeRef word = LLVMInt32TypeInContext(context_of(count));
    LLVMValueRef left =
        LLVMBuildTrunc(builder, LLVMBuildSub(builder, count, loop.index, ""), word, "");
    return (struct sweep){entry, lanes, loop,
                          LLVMBuildICmp(builder, LLVMIntSLT, constant_steps(word, lanes, 1),
                                        build_repeat(builder, left, lanes), "")};
}

static LLVMValueRef column_start(const struct entry *entry, uint64_t column)
{
    return build_column_start(entry->builder, entry->arguments[PARAMETER_PRIVATE_MEMORY],
                              entry->arguments[PARAMETER_SLOT_COUNT], column);
}

static LLVMValueRef build_address(const struct sweep *sweep, uint64_t column, LLVMTypeRef type)
{
    LLVMValueRef index = sweep->loop.index;
    return LLVMBuildGEP2(sweep->entry->builder, type, column_start(sweep->entry, column), &index, 1,
                         "");
}

static LLVMValueRef load_lanes(const struct sweep *sweep, uint64_t column, LLVMTypeRef type)
{
    LLVMValueRef load = LLVMBuildLoad2(sweep->entry->builder, LLVMVectorType(type, sweep->lanes),
                                       build_address(sweep, column, type), "");
    LLVMSetAlignment(load, element_bits(type) / 8);
    return load;
}

/* A scalar goes to every lane. */
static void store_lanes(const struct sweep *sweep, uint64_t column, LLVMValueRef value)
{
    LLVMBuilderRef builder = sweep->entry->builder;
    LLVMTypeRef type = element_type(LLVMTypeOf(value));
    if (!is_vector(LLVMTypeOf(value)))
        value = build_repeat(builder, value, sweep->lanes);
    LLVMSetAlignment(LLVMBuildStore(builder, value, build_address(sweep, column, type)),
                     element_bits(type) / 8);
}

static void build_for_sub_groups(const struct entry *entry, const struct exchange *exchange)
{
    LLVMBuilderRef builder = entry->builder;
    const struct body *body = entry->body;
    LLVMTypeRef word = LLVMInt32TypeInContext(body->compilation->context);
    struct sweep sweep = sweep_open(entry, body->kernel->info.sub_group_size);
    struct lane_operands operands = {
        load_lanes(&sweep, exchange->values, exchange->type),
        exchange->has_seconds ? load_lanes(&sweep, exchange->seconds, word) : NULL, sweep.mask};
    if (body->schedules_items) {
        LLVMValueRef next = load_lanes(&sweep, body->next_regions, word);
        LLVMValueRef chosen =
            LLVMBuildLoad2(builder, word, entry->arguments[PARAMETER_SHARED_IN], "");
        LLVMValueRef is_here =
            LLVMBuildICmp(builder, LLVMIntEQ, next, build_repeat(builder, chosen, sweep.lanes), "");
        operands.mask = LLVMBuildAnd(builder, operands.mask, is_here, "");
    }
    store_lanes(&sweep, exchange->results,
                build_across_lanes(body->compilation, builder, exchange->collective, operands));
    loop_close(builder, &sweep.loop);
}

static LLVMValueRef build_group_reduction(const struct entry *entry, enum combiner combiner,
                                          uint64_t column, LLVMTypeRef type)
{
    LLVMBuilderRef builder = entry->builder;
    LLVMTypeRef vector = LLVMVectorType(type, GROUP_LANES);
    LLVMValueRef totals = build_variable(builder, vector);
    LLVMBuildStore(builder, identity_of(combiner, vector), totals);
    struct sweep sweep = sweep_open(entry, GROUP_LANES);
    LLVMValueRef values = build_contributions(
        builder, combiner,
        (struct lane_operands){load_lanes(&sweep, column, type), NULL, sweep.mask});
    LLVMBuildStore(
        builder, build_combination(builder, combiner, build_read(builder, totals), values), totals);
    loop_close(builder, &sweep.loop);
    return build_across_lanes(entry->body->compilation, builder,
                              (struct collective){COLLECTIVE_REDUCE, combiner, false},
                              (struct lane_operands){build_read(builder, totals), NULL, NULL});
}

static void build_group_scan(const struct entry *entry, const struct exchange *exchange)
{
    LLVMBuilderRef builder = entry->builder;
    enum combiner combiner = exchange->collective.combiner;
    LLVMTypeRef vector = LLVMVectorType(exchange->type, GROUP_LANES);
    LLVMValueRef carried = build_variable(builder, vector);
    LLVMBuildStore(builder, identity_of(combiner, vector), carried);
    struct sweep sweep = sweep_open(entry, GROUP_LANES);
    LLVMValueRef before = build_read(builder, carried);
    LLVMValueRef own = build_across_lanes(
        entry->body->compilation, builder,
        (struct collective){COLLECTIVE_INCLUSIVE_SCAN, combiner, false},
        (struct lane_operands){load_lanes(&sweep, exchange->values, exchange->type), NULL, NULL});
    LLVMValueRef through = build_combination(builder, combiner, before, own);
    LLVMValueRef last =
        build_repeat(builder, build_element(builder, own, GROUP_LANES - 1), GROUP_LANES);
    LLVMBuildStore(builder, build_combination(builder, combiner, before, last), carried);
    store_lanes(&sweep, exchange->results,
                exchange->collective.kind == COLLECTIVE_EXCLUSIVE_SCAN
                    ? build_lane_shift(builder, through, 1, before)
                    : through);
    loop_close(builder, &sweep.loop);
}

void build_exchange(const struct entry *entry, unsigned region)
{
    const struct exchange *exchange = entry->body->regions[region].exchange;
    if (!exchange || exchange->collective.kind == COLLECTIVE_BARRIER)
        return;
    LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(entry->builder);
    LLVMSetCurrentDebugLocation2(entry->builder, exchange->location ?: location);
    if (!exchange->collective.spans_work_group) {
        build_for_sub_groups(entry, exchange);
    } else if (exchange->collective.kind == COLLECTIVE_REDUCE) {
        LLVMValueRef total = build_group_reduction(entry, exchange->collective.combiner,
                                                   exchange->values, exchange->type);
        LLVMBuildStore(entry->builder, total, column_start(entry, exchange->results));
    } else {
        build_group_scan(entry, exchange);
    }
    LLVMSetCurrentDebugLocation2(entry->builder, location);
}

/* The choice heads the shared values, where the next region's work-items compare their own to it.
 */
LLVMValueRef build_schedule(const struct entry *entry)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(entry->body->compilation->context);
    LLVMValueRef lowest =
        build_group_reduction(entry, COMBINE_UNSIGNED_MIN, entry->body->next_regions, word);
    LLVMBuildStore(entry->builder, lowest, entry->arguments[PARAMETER_SHARED_OUT]);
    return LLVMBuildAnd(entry->builder, lowest, integer_of(word, (1 << REGION_BITS) - 1), "");
}
