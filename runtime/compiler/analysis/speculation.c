/* In most tiles `x < width` is the same for all lanes, and clamp(x, 0, last) and x % width are as
 * consecutive as x. Code may rest on such a guess until it first changes memory, because a tile
 * where the guess fails can start again in code that makes none. guess_checks.c builds the checks.
 */
#include "runtime/compiler/analysis/analysis.h"

#include <stdlib.h>

enum {
    LARGEST_GUESSED_STEP = 64,
    LARGEST_STEP_IN_STEP = 1 << 16,
    LARGEST_FACTOR = 1 << 16,
    DEEPEST_FACTOR = 6
};

void mark_steering_values(struct analysis *analysis)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (int n = 0; n < analysis->flow->count; n++) {
        FOR_EACH_IN_NODE (instruction, &analysis->flow->nodes[n])
            if (is_plain_access(instruction))
                g_ptr_array_add(values, accessed_address(instruction));
        if (flow_condition(analysis->flow, n))
            g_ptr_array_add(values, flow_condition(analysis->flow, n));
    }
    FOR_EACH (LLVMValueRef, value, values) {
        LLVMTypeRef type = LLVMTypeOf(value);
        if (!LLVMIsAInstruction(value) || LLVMIsALoadInst(value) ||
            !(is_integer(type) || is_pointer(type)) || facts_of(analysis, value)->steers)
            continue;
        facts_of(analysis, value)->steers = true;
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
            g_ptr_array_add(values, LLVMGetOperand(value, i));
    }
}

unsigned guessed_operand(const struct analysis *analysis, LLVMValueRef instruction)
{
    LLVMValueRef left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
    return is_uniform(analysis, left) || !has_step(shape_of(analysis, right).along[AXIS_LANE], 0);
}

uint64_t guess_period(LLVMValueRef instruction)
{
    int64_t constant;
    if (!LLVMIsABinaryOperator(instruction) ||
        !constant_value(LLVMGetOperand(instruction, 1), &constant))
        return 0;
    uint64_t bits = (uint64_t)constant;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLShr:
    case LLVMAShr:
        return UINT64_C(1) << (bits & 63);
    case LLVMAnd:
    case LLVMXor:
        bits = bits & 1 ? ~bits : bits;
        return bits & -bits;
    case LLVMOr:
        return bits & -bits;
    default:
        return bits;
    }
}

static bool is_only_compared(LLVMValueRef value)
{
    FOR_EACH_USE (use, value)
        if (!LLVMIsAICmpInst(LLVMGetUser(use)))
            return false;
    return true;
}

static bool is_negated(LLVMValueRef value)
{
    int64_t zero;
    return LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMSub &&
           constant_value(LLVMGetOperand(value, 0), &zero) && zero == 0;
}

/* Whether `x & mask` keeps the low bits, as a remainder does, or tests or keeps high ones. */
static enum guess guess_and(LLVMValueRef instruction, LLVMValueRef mask)
{
    int64_t constant;
    if (constant_value(mask, &constant))
        return constant & 1 ? GUESS_STRIDED : GUESS_UNIFORM;
    return is_only_compared(instruction) || is_negated(mask) ? GUESS_UNIFORM : GUESS_STRIDED;
}

static enum guess guess_for(LLVMValueRef instruction, unsigned moving)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMICmp:
        return GUESS_UNIFORM;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMLShr:
    case LLVMAShr:
        return moving == 0 ? GUESS_UNIFORM : GUESS_NONE;
    case LLVMURem:
    case LLVMSRem:
        return moving == 0 ? GUESS_STRIDED : GUESS_NONE;
    case LLVMAnd:
        return guess_and(instruction, LLVMGetOperand(instruction, !moving));
    case LLVMOr:
        return GUESS_STRIDED;
    case LLVMXor: {
        /* LLVM writes `63 - i` so when it knows that i is below 64. */
        int64_t constant;
        return constant_value(LLVMGetOperand(instruction, 1), &constant) && constant & 1
                   ? GUESS_REVERSED
                   : GUESS_STRIDED;
    }
    default:
        return calls_intrinsic(instruction, "smin") || calls_intrinsic(instruction, "smax") ||
                       calls_intrinsic(instruction, "umin") ||
                       calls_intrinsic(instruction, "umax") || calls_intrinsic(instruction, "abs")
                   ? GUESS_STRIDED
                   : GUESS_NONE;
    }
}

static bool ends_loop(const struct flow *flow, LLVMValueRef condition, unsigned depth)
{
    FOR_EACH_USE (use, condition) {
        LLVMValueRef user = LLVMGetUser(use);
        if (flow_leaves_loop(flow, user) || (depth && LLVMTypeOf(user) == LLVMTypeOf(condition) &&
                                             ends_loop(flow, user, depth - 1)))
            return true;
    }
    return false;
}

/* A failed guess wastes all that came before it. So in and after loops, the only guesses are those
 * that fail at the edges of a neighbourhood, and not those such as `j != i`, which fail once for
 * every tile. */
static bool is_safe_bet(const struct flow *flow, LLVMValueRef instruction, unsigned moving)
{
    int position = flow_position(flow, instruction);
    if (flow->nodes[position].loop == NO_NODE) {
        for (int n = 0; n < position; n++)
            if (flow_is_header(flow, n))
                return false;
        return true;
    }
    int bound = flow_position(flow, LLVMGetOperand(instruction, !moving));
    if (bound != NO_NODE && flow->nodes[bound].loop != NO_NODE)
        return false;
    return !LLVMIsAICmpInst(instruction) ||
           (!is_equality(instruction) && !ends_loop(flow, instruction, 2));
}

bool compares_in_step(const struct analysis *analysis, LLVMValueRef instruction)
{
    if (!LLVMIsAICmpInst(instruction) || !is_integer(LLVMTypeOf(LLVMGetOperand(instruction, 0))))
        return false;
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        struct stride left = shape_of(analysis, LLVMGetOperand(instruction, 0)).along[axis];
        struct stride right = shape_of(analysis, LLVMGetOperand(instruction, 1)).along[axis];
        if (left.kind != STRIDE_CONSTANT || !has_step(right, left.step) || left.assumed ||
            right.assumed || left.step < 0 || left.step > LARGEST_STEP_IN_STEP)
            return false;
    }
    return true;
}

/* A power of two that divides the value in the first lane of every row. */
static uint64_t known_factor(const struct analysis *analysis, LLVMValueRef value, unsigned depth)
{
    int64_t constant;
    if (constant_value(value, &constant))
        return MIN((uint64_t)constant & -(uint64_t)constant ?: LARGEST_FACTOR, LARGEST_FACTOR);
    if (value == analysis->aligned_id)
        return analysis->tile.width;
    if (!depth || !LLVMIsAInstruction(value) || !is_integer(LLVMTypeOf(value)))
        return 1;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt)
        return known_factor(analysis, LLVMGetOperand(value, 0), depth - 1);
    if (!LLVMIsABinaryOperator(value))
        return 1;
    uint64_t left = known_factor(analysis, LLVMGetOperand(value, 0), depth - 1);
    if (opcode == LLVMShl && constant_value(LLVMGetOperand(value, 1), &constant))
        return MIN(left << (constant & 31), LARGEST_FACTOR);
    uint64_t right = known_factor(analysis, LLVMGetOperand(value, 1), depth - 1);
    if (opcode == LLVMMul || opcode == LLVMAnd)
        return opcode == LLVMMul ? MIN(left * right, LARGEST_FACTOR) : MAX(left, right);
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMOr ? MIN(left, right) : 1;
}

/* As for `local_id & 15` in rows of 16: the lanes differ only in bits that the operation treats
 * alike. */
static bool is_certain(const struct analysis *analysis, LLVMValueRef instruction,
                       struct stride lanes)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_bitwise = opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMAnd ||
                      opcode == LLVMOr || opcode == LLVMXor;
    uint64_t span = (uint64_t)lanes.step * (analysis->tile.width - 1);
    return is_bitwise && lanes.kind == STRIDE_CONSTANT && !lanes.assumed && lanes.step > 0 &&
           span < guess_period(instruction) &&
           span < known_factor(analysis, LLVMGetOperand(instruction, 0), DEEPEST_FACTOR);
}

static void guess_for_one_moving(const struct analysis *analysis, LLVMValueRef instruction,
                                 bool may_check, struct shape *shape)
{
    unsigned moving = guessed_operand(analysis, instruction);
    LLVMValueRef operand = LLVMGetOperand(instruction, moving);
    struct stride lanes = shape_of(analysis, operand).along[AXIS_LANE];
    struct stride other = shape_of(analysis, LLVMGetOperand(instruction, !moving)).along[AXIS_LANE];
    enum guess guess = guess_for(instruction, moving);
    if (!guess || !is_integer(LLVMTypeOf(operand)) || element_bits(LLVMTypeOf(operand)) < 32 ||
        lanes.kind == STRIDE_ANY || !has_step(other, 0) || lanes.step > LARGEST_GUESSED_STEP ||
        lanes.step < -LARGEST_GUESSED_STEP)
        return;
    uint64_t period = guess_period(instruction);
    if (period && period < (uint64_t)llabs(lanes.step) * analysis->tile.width)
        return;

    struct value_facts *facts = facts_of(analysis, instruction);
    facts->is_proven = is_certain(analysis, instruction, lanes);
    if (facts->is_proven || (may_check && lanes.kind == STRIDE_CONSTANT &&
                             is_safe_bet(analysis->flow, instruction, moving)))
        facts->guess = guess;
    if (LLVMIsAICmpInst(instruction) && !facts->guess)
        return;
    shape->along[AXIS_LANE] = (struct stride){facts->guess ? STRIDE_CONSTANT : STRIDE_LIKELY,
                                              guess == GUESS_STRIDED    ? lanes.step
                                              : guess == GUESS_REVERSED ? -lanes.step
                                                                        : 0,
                                              false};
    if (LLVMIsAICmpInst(instruction))
        shape->along[AXIS_ROW] = constant_stride(0);
}

/* Whether a value is a whole index, give or take an offset that is an argument. */
static bool is_whole_index(const struct analysis *analysis, LLVMValueRef value)
{
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        bool passes_on = LLVMIsACastInst(user) ||
                         (LLVMIsAGetElementPtrInst(user) && !is_pointer(LLVMTypeOf(value)));
        if (LLVMGetInstructionOpcode(user) == LLVMAdd) {
            LLVMValueRef offset = LLVMGetOperand(user, LLVMGetOperand(user, 0) == value);
            passes_on = LLVMIsAArgument(offset) && is_uniform(analysis, offset);
        }
        if (!is_plain_access(user) && !(passes_on && is_whole_index(analysis, user)))
            return false;
    }
    return true;
}

/* In BLAS's `x[i * increment + offset]`, the increment is mostly 1. */
static void expect_unit_increment(const struct analysis *analysis, LLVMValueRef product,
                                  struct shape *shape)
{
    unsigned moving = guessed_operand(analysis, product);
    LLVMValueRef factor = LLVMGetOperand(product, !moving);
    if (has_step(shape_of(analysis, LLVMGetOperand(product, moving)).along[AXIS_LANE], 1) &&
        LLVMIsAArgument(factor) && is_uniform(analysis, factor) &&
        is_whole_index(analysis, product))
        shape->along[AXIS_LANE] = (struct stride){STRIDE_LIKELY, 1, false};
}

void apply_guess(const struct analysis *analysis, LLVMValueRef instruction, bool may_check,
                 struct shape *shape)
{
    if (LLVMGetNumOperands(instruction) < 2 || LLVMIsAPHINode(instruction) ||
        (shape->along[AXIS_LANE].kind == STRIDE_CONSTANT &&
         (!LLVMIsAICmpInst(instruction) || has_step(shape->along[AXIS_ROW], 0))))
        return;
    /* As in `for (i = x - r; i <= x + r; i++)`. Only a wrap could part the lanes. */
    if (compares_in_step(analysis, instruction) && (may_check || is_equality(instruction))) {
        *shape = (struct shape){{constant_stride(0), constant_stride(0)}};
        facts_of(analysis, instruction)->guess = GUESS_UNIFORM;
        facts_of(analysis, instruction)->is_proven = is_equality(instruction);
    } else if (LLVMGetInstructionOpcode(instruction) == LLVMMul) {
        expect_unit_increment(analysis, instruction, shape);
    } else {
        guess_for_one_moving(analysis, instruction, may_check, shape);
    }
}
