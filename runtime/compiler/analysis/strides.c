/* What each operation does to a stride. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/analysis/ranges.h"

static const struct stride any = {STRIDE_ANY, 0, false};

struct stride stride_either(struct stride a, struct stride b)
{
    if (a.kind == STRIDE_UNSET || b.kind == STRIDE_UNSET)
        return a.kind == STRIDE_UNSET ? b : a;
    if (a.kind == STRIDE_ANY || b.kind == STRIDE_ANY || (a.step && b.step && a.step != b.step))
        return any;
    if (a.step != b.step)
        return (struct stride){STRIDE_LIKELY, a.step ? a.step : b.step, false};
    if (a.kind == STRIDE_LIKELY || b.kind == STRIDE_LIKELY)
        return (struct stride){STRIDE_LIKELY, a.step, false};
    return (struct stride){STRIDE_CONSTANT, a.step, a.assumed || b.assumed};
}

struct stride stride_mixed(struct stride a, struct stride b)
{
    int64_t step = a.step > 0 || !b.step ? a.step : b.step;
    return step ? (struct stride){STRIDE_LIKELY, step, false} : any;
}

/* a + b * factor */
static struct stride add_scaled(struct stride a, struct stride b, int64_t factor)
{
    if (a.kind == STRIDE_ANY || b.kind == STRIDE_ANY)
        return any;
    uint64_t step = (uint64_t)a.step + (uint64_t)b.step * (uint64_t)factor;
    b.assumed = b.assumed && (uint32_t)factor; /* or its error is shifted out */
    /* Two wraps could cancel in the first and last lanes, which are all that a guess checks. */
    if (a.kind == STRIDE_LIKELY || b.kind == STRIDE_LIKELY || (a.assumed && b.assumed))
        return (struct stride){STRIDE_LIKELY, (int64_t)step, false};
    return (struct stride){MAX(a.kind, b.kind), (int64_t)step, a.assumed || b.assumed};
}

static struct stride scaled(struct stride stride, int64_t factor)
{
    return add_scaled(constant_stride(0), stride, factor);
}

static struct stride widened(const struct analysis *analysis, struct stride stride)
{
    if (stride.kind != STRIDE_CONSTANT || !stride.step)
        return stride;
    return analysis->small_objects ? (struct stride){STRIDE_CONSTANT, stride.step, true}
                                   : (struct stride){STRIDE_LIKELY, stride.step, false};
}

int64_t gep_scale(LLVMValueRef gep, unsigned operand, int64_t *field_offset)
{
    LLVMTargetDataRef layout = layout_of(function_of(gep));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    *field_offset = 0;
    for (unsigned i = 2; i <= operand; i++) {
        if (LLVMGetTypeKind(type) != LLVMStructTypeKind) {
            type = LLVMGetElementType(type);
            continue;
        }
        unsigned field = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i));
        if (i == operand) {
            *field_offset = (int64_t)LLVMOffsetOfElement(layout, type, field);
            return 0;
        }
        type = LLVMStructGetTypeAtIndex(type, field);
    }
    return (int64_t)LLVMABISizeOfType(layout, type);
}

static struct stride stride_of_gep(const struct analysis *analysis, LLVMValueRef gep,
                                   enum axis axis)
{
    struct stride sum = shape_of(analysis, LLVMGetOperand(gep, 0)).along[axis];
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i);
        struct stride stride = shape_of(analysis, index).along[axis];
        int64_t field_offset;
        sum = add_scaled(sum,
                         element_bits(LLVMTypeOf(index)) < 64 ? widened(analysis, stride) : stride,
                         gep_scale(gep, i, &field_offset));
    }
    return sum;
}

bool widens_index(LLVMValueRef instruction)
{
    int64_t constant;
    if (!is_integer(LLVMTypeOf(instruction)) || element_bits(LLVMTypeOf(instruction)) != 64)
        return false;
    if (LLVMIsASExtInst(instruction) || LLVMIsAZExtInst(instruction))
        return element_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == 32;
    if (!LLVMIsABinaryOperator(instruction) ||
        !constant_value(LLVMGetOperand(instruction, 1), &constant))
        return false;
    /* LLVM writes a conversion to uint and back as a mask, and one to int and back as two shifts.
     */
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMAnd ? constant == UINT32_MAX
                             : opcode == LLVMAShr && (uint64_t)constant <= 32;
}

static struct stride stride_with_constant(const struct analysis *analysis, LLVMValueRef instruction,
                                          struct stride left, int64_t constant)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMMul:
        return scaled(left, constant);
    case LLVMShl:
        return (uint64_t)constant < 63 ? scaled(left, INT64_C(1) << constant) : any;
    case LLVMXor:
        return constant == -1 ? scaled(left, -1) : any;
    case LLVMAnd:
        /* As a sub-group's local id, from one sub-group to the next. */
        if (analysis->in_lockstep && left.kind == STRIDE_CONSTANT && left.step &&
            (uint64_t)constant <
                MIN((uint64_t)left.step & -(uint64_t)left.step, MAX_SUB_GROUP_SIZE))
            return constant_stride(0);
        left.step = (int32_t)left.step;
        return widens_index(instruction) ? widened(analysis, left) : any;
    case LLVMAShr:
        if (!widens_index(instruction) || (uint32_t)left.step || left.assumed)
            return any;
        left.step >>= constant;
        return widened(analysis, left);
    default:
        return any;
    }
}

static struct stride stride_of_arithmetic(const struct analysis *analysis, LLVMValueRef instruction,
                                          enum axis axis)
{
    struct stride operands[3] = {any, any, any};
    for (int i = 0; i < MIN(LLVMGetNumOperands(instruction), 3); i++)
        operands[i] = shape_of(analysis, LLVMGetOperand(instruction, (unsigned)i)).along[axis];

    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMOr:
        return LLVMGetIsDisjoint(instruction) ? add_scaled(operands[0], operands[1], 1) : any;
    case LLVMAdd:
        return add_scaled(operands[0], operands[1], 1);
    case LLVMSub:
        return add_scaled(operands[0], operands[1], -1);
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast:
        return operands[0];
    case LLVMSExt:
    case LLVMZExt:
        return cannot_wrap(instruction) ? operands[0] : widened(analysis, operands[0]);
    case LLVMGetElementPtr:
        return stride_of_gep(analysis, instruction, axis);
    case LLVMSelect:
        return has_step(operands[0], 0) ? stride_either(operands[1], operands[2])
                                        : stride_mixed(operands[1], operands[2]);
    default: {
        int64_t constant;
        return LLVMIsABinaryOperator(instruction) &&
                       constant_value(LLVMGetOperand(instruction, 1), &constant)
                   ? stride_with_constant(analysis, instruction, operands[0], constant)
                   : any;
    }
    }
}

/* Whether all lanes of a sub-group get the same result. */
static bool is_alike_in_sub_group(const struct analysis *analysis, LLVMValueRef call)
{
    enum collective_kind kind = collective_of(call).kind;
    if (kind != COLLECTIVE_SHUFFLE)
        return kind == COLLECTIVE_BARRIER || kind == COLLECTIVE_BALLOT || kind == COLLECTIVE_REDUCE;
    struct stride index = shape_of(analysis, LLVMGetOperand(call, 1)).along[AXIS_LANE];
    return index.kind == STRIDE_UNSET || has_step(index, 0);
}

struct stride stride_of_result(const struct analysis *analysis, LLVMValueRef instruction,
                               enum axis axis)
{
    if (analysis->in_lockstep && axis == AXIS_LANE && is_alike_in_sub_group(analysis, instruction))
        return constant_stride(0);
    if (is_per_item(instruction) ||
        (analysis->loads_differ && LLVMIsALoadInst(instruction) &&
         analysis->loads_differ[flow_position(analysis->flow, instruction)]))
        return any;
    struct stride still = constant_stride(0);
    bool moves = false;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        struct stride stride = shape_of(analysis, LLVMGetOperand(instruction, i)).along[axis];
        moves |= stride.kind == STRIDE_ANY || stride.step;
        still.kind = MAX(still.kind, stride.kind);
    }
    if (!moves)
        return still;

    LLVMTypeRef type = LLVMTypeOf(instruction);
    unsigned bits = is_integer(type) || is_pointer(type) ? element_bits(type) : 0;
    if (bits != 32 && bits != 64)
        return any;
    struct stride stride = stride_of_arithmetic(analysis, instruction, axis);
    if (bits == 32)
        stride = (struct stride){stride.kind, (int32_t)stride.step, false};
    /* A value that is taken for uniform has no vector form, so that must be certain. */
    return stride.kind == STRIDE_ANY || (stride.assumed && !stride.step) ? any : stride;
}
