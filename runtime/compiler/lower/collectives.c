/* Collectives run in one of two ways, which give the same bits:
 *  - in lockstep: a sub-group is one row of a tile, and its collectives are vector operations;
 *  - as exchanges: each work-item leaves its operands in private memory and stops at a barrier,
 *    where the entry applies the same vector operation to them. This serves scalar code, sub-groups
 *    that span rows, and the collectives of whole work-groups. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/analysis/obstacles.h"
#include "runtime/compiler/analysis/waits.h"
#include "runtime/compiler/lower/lower.h"
#include "runtime/compiler/lower/sub_group_ids.h"

/* The columns of private memory that all exchanges share. An exchange's results are read at once,
 * but its operands may wait while other exchanges run, so no two sizes share a column. */
struct columns {
    uint64_t values[sizeof(uint64_t) + 1]; /* by the size of an element */
    uint64_t seconds, results;
};

#define NO_COLUMN UINT64_MAX

static bool is_for_sub_group(LLVMValueRef instruction)
{
    return is_collective(instruction) && !collective_of(instruction).spans_work_group;
}

/* The first node from `first` to `last` with a sub-group's collective, or NO_NODE. */
static int find_sub_group_node(const struct flow *flow, int first, int last)
{
    for (int n = first; n <= last; n++)
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n])
            if (is_for_sub_group(instruction))
                return n;
    return NO_NODE;
}

static bool can_vectorise(LLVMValueRef function)
{
    LLVMValueRef culprit;
    g_autoptr(Flow) flow = flow_create(function);
    return !vectorise_obstacle(flow, &culprit);
}

static bool can_run_in_lockstep(struct body *body)
{
    if (!body->vectorises || body->compilation->stays_scalar || !rely_on_aligned_rows(body) ||
        body->kernel->info.required_local_size[0] == 1)
        return false;
    g_autoptr(GPtrArray) functions = body_functions(body);
    FOR_EACH (LLVMValueRef, function, functions)
        if (!can_vectorise(function))
            return false;
    return true;
}

static bool may_diverge_at_collective(const struct body *body, const struct flow *flow)
{
    g_autoptr(Analysis) group = body->vectorises ? analyse_group(flow) : NULL;
    for (int n = 0; group && n < flow->count; n++)
        if (group->nodes[n].mask_owner && find_sub_group_node(flow, n, n) != NO_NODE)
            return true;
    return !group;
}

static void build_sub_group_barrier(LLVMBuilderRef builder)
{
    build_collective(builder, (struct collective){.kind = COLLECTIVE_BARRIER}, NULL, NULL);
}

/* A sub-group may hold a lock across a collective, so each runs on alone until it meets the whole
 * group. Its turn starts at a barrier of its own. */
static void add_turns(struct body *body, LLVMBuilderRef builder)
{
    body->takes_turns = true;
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        if (is_barrier(instruction) || collective_of(instruction).spans_work_group) {
            position_after(builder, instruction);
            build_sub_group_barrier(builder);
        }
    }
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(body->function));
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    position_before(builder, first);
    build_sub_group_barrier(builder);
}

/* Work-items that wait at different barriers go on from the earliest, in the order in which masked
 * code runs. With a barrier at the end of each loop, they meet just where a vector's lanes do. */
static void order_barriers(struct body *body, const struct flow *flow, LLVMBuilderRef builder)
{
    body->schedules_items = true;
    LLVMBasicBlockRef last = flow->nodes[0].block;
    for (int n = 1; n < flow->count; n++) {
        const struct node *node = &flow->nodes[n];
        if (!node->is_empty) {
            LLVMMoveBasicBlockAfter(node->block, last);
            last = node->block;
        } else if (flow_is_loop_end(flow, n) &&
                   find_sub_group_node(flow, node->loop, n) != NO_NODE) {
            position_before(builder, LLVMGetBasicBlockTerminator(node->block));
            build_sub_group_barrier(builder);
        }
    }
}

static uint64_t take_column(struct body *body, uint64_t *column, uint64_t size)
{
    if (*column == NO_COLUMN)
        *column = reserve_column(body, size);
    return *column;
}

static uint64_t size_of(LLVMValueRef value)
{
    return element_bits(LLVMTypeOf(value)) / 8;
}

static uint64_t build_deposit(struct body *body, LLVMBuilderRef builder, LLVMValueRef value,
                              uint64_t *column)
{
    uint64_t size = size_of(value), place = take_column(body, column, size);
    LLVMBuildStore(builder, value, build_private_address(builder, place, size));
    return place;
}

static void make_exchange(struct body *body, LLVMBuilderRef builder, LLVMValueRef call,
                          struct columns *columns)
{
    position_before(builder, call);
    struct collective collective = collective_of(call);
    body->has_barriers = true;
    struct exchange *exchange = keep(body->compilation, g_new0(struct exchange, 1));
    exchange->collective = collective;
    if (collective.kind == COLLECTIVE_BARRIER) {
        g_hash_table_insert(body->exchanges, build_barrier(builder), exchange);
        LLVMInstructionEraseFromParent(call);
        return;
    }
    LLVMValueRef value = LLVMGetOperand(call, 0);
    exchange->type = LLVMTypeOf(value);
    exchange->location = LLVMInstructionGetDebugLoc(call);
    exchange->values = build_deposit(body, builder, value, &columns->values[size_of(value)]);
    exchange->has_seconds = LLVMGetNumArgOperands(call) == 2;
    if (exchange->has_seconds)
        exchange->seconds =
            build_deposit(body, builder, LLVMGetOperand(call, 1), &columns->seconds);
    exchange->results = take_column(body, &columns->results, sizeof(uint64_t));
    g_hash_table_insert(body->exchanges, build_barrier(builder), exchange);

    LLVMValueRef address =
        collective.spans_work_group && collective.kind == COLLECTIVE_REDUCE
            ? build_column_start(builder, parameter_at(builder, PARAMETER_PRIVATE_MEMORY),
                                 parameter_at(builder, PARAMETER_SLOT_COUNT), exchange->results)
            : build_private_address(builder, exchange->results, size_of(call));
    replace_instruction(call, LLVMBuildLoad2(builder, LLVMTypeOf(call), address, ""));
}

static bool place_in_body(struct body *body)
{
    g_autoptr(Flow) flow = flow_create(body->function);
    if (!flow)
        return build_error(NULL, "the control flow of '%s' is too tangled for collectives",
                           body->kernel->info.name);
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    if (find_sub_group_node(flow, 0, flow->count - 1) != NO_NODE) {
        body->uses_sub_groups = true;
        body->runs_in_lockstep = can_run_in_lockstep(body);
        bool waits = !body->runs_in_lockstep && find_wait(flow);
        if (waits || (!body->runs_in_lockstep && may_diverge_at_collective(body, flow)))
            order_barriers(body, flow, builder);
        if (waits)
            add_turns(body, builder);
    }
    body->exchanges = g_hash_table_new(NULL, NULL);
    struct columns columns;
    memset(&columns, 0xff, sizeof columns);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    FOR_EACH (LLVMValueRef, call, instructions)
        if (is_collective(call) && !(body->runs_in_lockstep && is_for_sub_group(call)))
            make_exchange(body, builder, call, &columns);
    return true;
}

bool place_collectives(struct compilation *compilation)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (size_t i = 0; i < compilation->kernel_count; i++)
        if (compilation->bodies[i].has_collectives)
            g_ptr_array_add(functions, compilation->bodies[i].function);
    if (!compilation->optimise &&
        !run_llvm_passes_on(compilation, functions, "function(" LOOP_FORM ")"))
        return false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        if (compilation->bodies[i].has_collectives && !place_in_body(&compilation->bodies[i]))
            return false;
    return true;
}
