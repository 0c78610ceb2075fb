/* A loop with an atomic or volatile access, or a fence, is taken to wait unless one of these holds:
 *  - no way out of it depends on anything that is read in it;
 *  - its only way out is a counter that reaches a limit, which no atomic or volatile read gives;
 *  - every round passes a barrier, where the other work-items get their turn;
 *  - it is a retry loop, or takes tickets up to a limit, and so ends whatever the others do. */
#include "runtime/compiler/analysis/waits.h"

/* Of the ands and ors in a retry loop's condition. */
enum { DEEPEST_CONDITION = 4 };

static LLVMValueRef without_casts(LLVMValueRef value)
{
    while (LLVMIsABitCastInst(value) || LLVMIsAFreezeInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

/* A compare-and-exchange gives the value found, and whether it succeeded. */
enum result_field { FOUND, SUCCEEDED };

static bool is_result(LLVMValueRef value, LLVMValueRef exchange, enum result_field field)
{
    value = without_casts(value);
    return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == exchange &&
           LLVMGetIndices(value)[0] == field;
}

/* Whether, from the second round on, the exchange expects what its address holds. */
static bool expects_last_seen(LLVMValueRef exchange)
{
    LLVMBasicBlockRef loop = LLVMGetInstructionParent(exchange);
    LLVMValueRef expected = without_casts(LLVMGetOperand(exchange, 1));
    if (LLVMIsAPHINode(expected) && LLVMGetInstructionParent(expected) == loop)
        expected = without_casts(
            LLVMGetIncomingValue(expected, LLVMGetIncomingBlock(expected, 1) == loop));
    /* C11's form takes the value found only after a failure. */
    if (LLVMIsASelectInst(expected) && is_result(LLVMGetOperand(expected, 0), exchange, SUCCEEDED))
        expected = LLVMGetOperand(expected, 2);
    return is_result(expected, exchange, FOUND) ||
           (LLVMIsALoadInst(expected) && LLVMGetInstructionParent(expected) == loop &&
            accessed_address(expected) == LLVMGetOperand(exchange, 0));
}

/* Whether `found == expected` gives the comparison the value `outcome`. */
static bool compares_found(LLVMValueRef comparison, LLVMValueRef exchange, bool outcome)
{
    bool equal, unequal;
    if (LLVMIsAICmpInst(comparison)) {
        equal = LLVMGetICmpPredicate(comparison) == LLVMIntEQ;
        unequal = LLVMGetICmpPredicate(comparison) == LLVMIntNE;
    } else {
        LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
        equal = predicate == LLVMRealOEQ || predicate == LLVMRealUEQ;
        unequal = predicate == LLVMRealUNE || predicate == LLVMRealONE;
    }
    unsigned found = is_result(LLVMGetOperand(comparison, 1), exchange, FOUND);
    return (outcome ? equal : unequal) &&
           is_result(LLVMGetOperand(comparison, found), exchange, FOUND) &&
           without_casts(LLVMGetOperand(comparison, !found)) ==
               without_casts(LLVMGetOperand(exchange, 1));
}

/* Whether the exchange's success is enough to give the condition the value `outcome`. */
static bool follows_from_success(LLVMValueRef condition, LLVMValueRef exchange, bool outcome,
                                 unsigned depth)
{
    if (!LLVMIsAInstruction(condition) || !depth)
        return false;
    if (is_result(condition, exchange, SUCCEEDED))
        return outcome;
    if (LLVMIsACmpInst(condition))
        return compares_found(condition, exchange, outcome);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(condition);
    if (opcode == LLVMXor &&
        LLVMGetOperand(condition, 1) == LLVMConstAllOnes(LLVMTypeOf(condition)))
        return follows_from_success(LLVMGetOperand(condition, 0), exchange, !outcome, depth - 1);
    /* `a || b` is select(a, true, b), and `a && b` is select(a, b, false). */
    bool either_decides = opcode == LLVMSelect
                              ? LLVMGetOperand(condition, outcome ? 1 : 2) ==
                                    LLVMConstInt(LLVMTypeOf(condition), outcome, false)
                              : opcode == (outcome ? LLVMOr : LLVMAnd);
    for (int i = 0; either_decides && i < LLVMGetNumOperands(condition); i++)
        if (follows_from_success(LLVMGetOperand(condition, (unsigned)i), exchange, outcome,
                                 depth - 1))
            return true;
    return false;
}

static bool is_invariant(const struct flow *flow, int header, LLVMValueRef value)
{
    return !flow_in_loop(flow, header, flow_position(flow, value));
}

bool is_retry_loop(const struct flow *flow, int header)
{
    const struct node *loop = &flow->nodes[header];
    if (loop->loop_end != header + 1 || !flow_condition(flow, header))
        return false;
    LLVMValueRef exchange = NULL;
    FOR_EACH_IN_NODE (instruction, loop) {
        if (LLVMIsAAtomicCmpXchgInst(instruction) && !exchange)
            exchange = instruction;
        else if (is_per_item(instruction) && !LLVMIsALoadInst(instruction))
            return false;
    }
    return exchange && is_invariant(flow, header, LLVMGetOperand(exchange, 0)) &&
           expects_last_seen(exchange) &&
           follows_from_success(flow_condition(flow, header), exchange,
                                !flow_in_loop(flow, header, loop->successors[0]),
                                DEEPEST_CONDITION);
}

static bool synchronises(LLVMValueRef instruction)
{
    if (!*callee_name(instruction))
        return is_ordered_access(instruction) || LLVMIsAFenceInst(instruction);
    FOR_EACH_BLOCK (block, LLVMGetCalledValue(instruction))
        FOR_EACH_INSTRUCTION (inner, block)
            if (is_ordered_access(inner))
                return true;
    return false;
}

static bool runs_every_round(const struct flow *flow, int header, int node)
{
    int at = flow->nodes[header].loop_end;
    while (at > node)
        at = flow->nodes[at].parent;
    return at == node;
}

/* If a node that runs in every round leaves the loop once `rising` has passed a limit, that limit.
 */
static LLVMValueRef limit_of(const struct flow *flow, int header, int node, LLVMValueRef rising)
{
    LLVMValueRef test = flow_condition(flow, node);
    if (!LLVMIsAICmpInst(test) || is_equality(test) || !runs_every_round(flow, header, node))
        return NULL;
    unsigned side = LLVMGetOperand(test, 1) == rising;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    bool is_less = predicate == LLVMIntULT || predicate == LLVMIntSLT || predicate == LLVMIntULE ||
                   predicate == LLVMIntSLE;
    int when_passed = flow->nodes[node].successors[is_less != side];
    return LLVMGetOperand(test, side) == rising && !flow_in_loop(flow, header, when_passed)
               ? LLVMGetOperand(test, !side)
               : NULL;
}

/* As `while (atomic_inc(next) < count)`, whose every round brings its end nearer. */
static bool takes_tickets(const struct flow *flow, int header, LLVMValueRef atomic)
{
    int64_t step;
    if (!LLVMIsAAtomicRMWInst(atomic) || LLVMGetAtomicRMWBinOp(atomic) != LLVMAtomicRMWBinOpAdd ||
        !constant_value(LLVMGetOperand(atomic, 1), &step) || step != 1 ||
        !is_invariant(flow, header, LLVMGetOperand(atomic, 0)))
        return false;
    int node = flow_position(flow, atomic);
    LLVMValueRef limit = limit_of(flow, header, node, atomic);
    return limit && is_invariant(flow, header, limit);
}

/* A phi of the header to which each round adds the same amount, or its next value. */
static bool is_counter(const struct flow *flow, int header, LLVMValueRef value)
{
    LLVMBasicBlockRef latch = flow->nodes[flow->nodes[header].loop_end].block;
    FOR_EACH_PHI (phi, flow->nodes[header].block) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 1) == latch);
        if ((value != phi && value != next) || !LLVMIsABinaryOperator(next) ||
            LLVMGetInstructionOpcode(next) != LLVMAdd)
            continue;
        unsigned own = LLVMGetOperand(next, 1) == phi;
        LLVMValueRef step = LLVMGetOperand(next, !own);
        int64_t constant = 1;
        constant_value(step, &constant);
        return LLVMGetOperand(next, own) == phi && is_invariant(flow, header, step) && constant > 0;
    }
    return false;
}

static LLVMValueRef before_widening(LLVMValueRef value)
{
    return LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) ? LLVMGetOperand(value, 0) : value;
}

/* As `for (i = 0; i < params->count; i++)`, whose limit LLVM loads again after each atomic. */
static bool counts_to_limit(const struct flow *flow, int header)
{
    int exit = NO_NODE;
    for (int n = header; n < flow->nodes[header].loop_end; n++) {
        for (int i = 0; i < flow->nodes[n].successor_count; i++) {
            if (flow_in_loop(flow, header, flow->nodes[n].successors[i]))
                continue;
            if (exit != NO_NODE)
                return false;
            exit = n;
        }
    }
    LLVMValueRef test = exit == NO_NODE ? NULL : flow_condition(flow, exit);
    for (unsigned i = 0; LLVMIsAICmpInst(test) && i < 2; i++) {
        LLVMValueRef limit = limit_of(flow, header, exit, LLVMGetOperand(test, i));
        if (limit && is_plain_access(before_widening(limit)) &&
            is_counter(flow, header, before_widening(LLVMGetOperand(test, i))))
            return true;
    }
    return false;
}

/* What a loop holds, with the loops inside it. */
struct loop_contents {
    LLVMValueRef synchronising; /* one such instruction */
    unsigned synchronising_count;
    bool passes_barrier; /* in every round */
    bool has_state;      /* something differs from one round to the next */
};

static struct loop_contents read_loop(const struct flow *flow, int header, bool among_lanes)
{
    struct loop_contents contents = {0};
    for (int n = header; n < flow->nodes[header].loop_end; n++) {
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n]) {
            if (synchronises(instruction)) {
                contents.synchronising = contents.synchronising ?: instruction;
                contents.synchronising_count++;
            }
            bool meets_others =
                is_barrier(instruction) || (among_lanes && is_collective(instruction));
            contents.passes_barrier |= meets_others && runs_every_round(flow, header, n);
            contents.has_state |= (n == header && LLVMIsAPHINode(instruction)) ||
                                  LLVMIsAStoreInst(instruction) || is_per_item(instruction);
        }
    }
    return contents;
}

static LLVMValueRef search(const struct flow *flow, bool among_lanes)
{
    g_autofree bool *suspect = NEW_ARRAY(bool, flow->count);
    g_autofree LLVMValueRef *culprits = NEW_ARRAY(LLVMValueRef, flow->count);
    bool any = false;
    for (int n = 0; n < flow->count; n++) {
        if (!flow_is_header(flow, n))
            continue;
        struct loop_contents loop = read_loop(flow, n, among_lanes);
        /* As `while (flag[i] == 0);`, which only another work-item could end. */
        if (!loop.has_state)
            return LLVMGetBasicBlockTerminator(flow->nodes[n].block);
        if (!loop.synchronising || loop.passes_barrier || is_retry_loop(flow, n) ||
            counts_to_limit(flow, n) ||
            (loop.synchronising_count == 1 && takes_tickets(flow, n, loop.synchronising)))
            continue;
        culprits[n] = loop.synchronising;
        memset(&suspect[n], true, (size_t)(flow->nodes[n].loop_end - n));
        any = true;
    }
    g_autoptr(Analysis) reads = any ? analyse_shared_reads(flow, suspect) : NULL;
    for (int n = 0; reads && n < flow->count; n++)
        if (culprits[n] && reads->nodes[n].loop_diverges)
            return culprits[n];
    return NULL;
}

LLVMValueRef find_wait(const struct flow *flow)
{
    return search(flow, false);
}

LLVMValueRef find_wait_among_lanes(const struct flow *flow)
{
    return search(flow, true);
}

bool may_wait(LLVMValueRef function)
{
    g_autoptr(Flow) flow = flow_create(function);
    return !flow || find_wait(flow);
}
