#include "runtime/compiler/analysis/ranges.h"

enum {
    DEEPEST_EXPRESSION = 8,
    LIMIT = 1 << 30, /* of a bound, so that a product of two fits in 64 bits */
};

struct range {
    int64_t low, high;
};

static bool is_local_id(LLVMValueRef value)
{
    return LLVMIsAArgument(value) && parameter_index(value) - PARAMETER_LOCAL_ID < 3;
}

static bool find_range(LLVMValueRef value, unsigned depth, struct range *range);

static bool range_of_operation(LLVMValueRef instruction, unsigned depth, struct range *range)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    struct range a, b;
    if (!find_range(LLVMGetOperand(instruction, 1), depth, &b))
        return false;
    if (opcode == LLVMAnd && b.low >= 0) {
        *range = (struct range){0, b.high};
        return true;
    }
    if (!find_range(LLVMGetOperand(instruction, 0), depth, &a))
        return false;
    if (opcode == LLVMShl && b.low == b.high && b.low >= 0 && b.low < 30) {
        opcode = LLVMMul;
        b.low = b.high = INT64_C(1) << b.low;
    }
    bool is_natural = a.low >= 0 && b.low >= 0;
    if (opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(instruction)))
        *range = (struct range){a.low + b.low, a.high + b.high};
    else if (opcode == LLVMSub)
        *range = (struct range){a.low - b.high, a.high - b.low};
    else if (opcode == LLVMMul && b.low >= 0)
        *range = (struct range){MIN(a.low * b.low, a.low * b.high),
                                MAX(a.high * b.low, a.high * b.high)};
    else if (is_natural && (opcode == LLVMOr || opcode == LLVMXor))
        *range = (struct range){0, a.high + b.high};
    else if (is_natural && (opcode == LLVMLShr || opcode == LLVMUDiv || opcode == LLVMURem))
        *range = (struct range){0, a.high};
    else
        return false;
    return true;
}

/* Of a signed value of 32 or 64 bits. */
static bool find_range(LLVMValueRef value, unsigned depth, struct range *range)
{
    bool found = false;
    if (!is_integer(LLVMTypeOf(value)) || element_bits(LLVMTypeOf(value)) < 32)
        return false;
    if (constant_value(value, &range->low)) {
        range->high = range->low;
        found = true;
    } else if (is_local_id(value)) {
        /* Lanes that are off count on past the end of the group. */
        *range = (struct range){0, 2 * (int64_t)KERNEL_MAX_LOCAL_SIZE};
        found = true;
    } else if (depth && (LLVMIsATruncInst(value) || LLVMIsASExtInst(value))) {
        found = find_range(LLVMGetOperand(value, 0), depth - 1, range);
    } else if (depth && LLVMIsABinaryOperator(value)) {
        found = range_of_operation(value, depth - 1, range);
    }
    return found && range->low >= -LIMIT && range->high <= LIMIT;
}

bool cannot_wrap(LLVMValueRef conversion)
{
    struct range range;
    return find_range(LLVMGetOperand(conversion, 0), DEEPEST_EXPRESSION, &range) &&
           (range.low >= 0 || extension_opcode(conversion) == LLVMSExt);
}
