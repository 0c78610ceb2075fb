/* Checks the guesses of speculation.c. The operand moves one way from lane to lane, so its lowest
 * and highest values decide for all. */
#include "runtime/compiler/vectorise/widening.h"

#include <stdlib.h>

struct check {
    LLVMBuilderRef builder;
    LLVMValueRef instruction;
    unsigned moving;
    LLVMValueRef low, high; /* of the moving operand; low > high if it wraps */
    LLVMValueRef span;      /* high - low */
    LLVMValueRef other;
    LLVMValueRef holds;
};

static void require(struct check *check, LLVMIntPredicate predicate, LLVMValueRef left,
                    LLVMValueRef right)
{
    LLVMValueRef condition = LLVMBuildICmp(check->builder, predicate, left, right, "");
    check->holds =
        check->holds ? LLVMBuildAnd(check->builder, check->holds, condition, "") : condition;
}

static LLVMValueRef build_comparison(const struct check *check, LLVMValueRef value)
{
    return LLVMBuildICmp(check->builder, LLVMGetICmpPredicate(check->instruction),
                         check->moving ? check->other : value, check->moving ? value : check->other,
                         "");
}

static LLVMIntPredicate at_most_for(LLVMValueRef comparison)
{
    return LLVMGetICmpPredicate(comparison) >= LLVMIntSGT ? LLVMIntSLE : LLVMIntULE;
}

/* `expected` is the result for the tile's first work-item. */
static void check_comparison(struct check *check, LLVMValueRef expected)
{
    if (is_equality(check->instruction)) {
        require(check, LLVMIntUGT, LLVMBuildSub(check->builder, check->other, check->low, ""),
                check->span);
        return;
    }
    require(check, at_most_for(check->instruction), check->low, check->high);
    require(check, LLVMIntEQ, build_comparison(check, check->low), expected);
    require(check, LLVMIntEQ, build_comparison(check, check->high), expected);
}

static void check_limit(struct check *check)
{
    LLVMValueRef call = check->instruction;
    bool is_signed = !calls_intrinsic(call, "umin") && !calls_intrinsic(call, "umax");
    LLVMIntPredicate at_most = is_signed ? LLVMIntSLE : LLVMIntULE;
    require(check, at_most, check->low, check->high);
    if (calls_intrinsic(call, "smin") || calls_intrinsic(call, "umin"))
        require(check, at_most, check->high, check->other);
    else
        require(check, at_most,
                calls_intrinsic(call, "abs") ? LLVMConstNull(LLVMTypeOf(call)) : check->other,
                check->low);
}

static void check_division(struct check *check, bool is_signed)
{
    LLVMBuilderRef builder = check->builder;
    LLVMValueRef one = integer_of(LLVMTypeOf(check->low), 1);
    require(check, LLVMIntULE, check->low, check->high);
    if (is_signed)
        require(check, LLVMIntSGE, LLVMBuildOr(builder, check->high, check->other, ""),
                LLVMConstNull(LLVMTypeOf(one)));
    LLVMValueRef divisor = build_binary_intrinsic(builder, "umax", check->other, one);
    require(check, LLVMIntULT,
            LLVMBuildAdd(builder, LLVMBuildURem(builder, check->low, divisor, ""), check->span, ""),
            check->other);
}

static void check_bits(struct check *check, enum guess guess)
{
    LLVMBuilderRef builder = check->builder;
    LLVMTypeRef type = LLVMTypeOf(check->low);
    LLVMValueRef differing = LLVMBuildXor(builder, check->low, check->high, "");
    LLVMOpcode opcode = LLVMGetInstructionOpcode(check->instruction);
    if (opcode == LLVMLShr || opcode == LLVMAShr) {
        require(check, LLVMIntEQ, LLVMBuildLShr(builder, differing, check->other, ""),
                LLVMConstNull(type));
        return;
    }
    /* All bits up to the highest that changes must be treated alike. */
    LLVMValueRef touched = (opcode == LLVMAnd && guess == GUESS_STRIDED) || guess == GUESS_REVERSED
                               ? LLVMBuildNot(builder, check->other, "")
                               : check->other;
    LLVMValueRef below = LLVMBuildAnd(builder, LLVMBuildNot(builder, touched, ""),
                                      LLVMBuildAdd(builder, touched, integer_of(type, -1), ""), "");
    require(check, LLVMIntULE, differing, below);
}

static void check_range(struct check *check, enum guess guess, LLVMValueRef expected)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(check->instruction);
    if (opcode == LLVMICmp)
        check_comparison(check, expected);
    else if (opcode == LLVMCall)
        check_limit(check);
    else if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem)
        check_division(check, opcode == LLVMSDiv || opcode == LLVMSRem);
    else
        check_bits(check, guess);
}

/* An assumed stride is exact once the first and last lanes bear it out. */
static void check_assumption(struct check *check, const struct widening *widening,
                             LLVMValueRef operand, unsigned row, int64_t span)
{
    unsigned width = widening->tile.width, start = row % rows_of(widening, operand) * width;
    LLVMValueRef vector = forms_of(widening, operand)->vector;
    LLVMValueRef first = first_lane(widening, operand, row);
    require(check, LLVMIntEQ, build_element(check->builder, vector, start), first);
    require(check, LLVMIntEQ, build_element(check->builder, vector, start + width - 1),
            LLVMBuildAdd(check->builder, first, integer_of(LLVMTypeOf(first), span), ""));
}

static LLVMValueRef build_no_wrap(const struct widening *widening, LLVMValueRef comparison)
{
    struct check check = {.builder = widening->builder};
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(comparison, i),
                     first = first_lane(widening, operand, 0);
        struct shape shape = shape_of(widening->analysis, operand);
        int64_t span = shape.along[AXIS_LANE].step * (widening->tile.width - 1) +
                       shape.along[AXIS_ROW].step * (widening->tile.rows - 1);
        require(&check, at_most_for(comparison), first,
                LLVMBuildAdd(check.builder, first, integer_of(LLVMTypeOf(first), span), ""));
    }
    return check.holds;
}

static LLVMValueRef build_row_checks(const struct widening *widening, LLVMValueRef instruction)
{
    const struct analysis *analysis = widening->analysis;
    LLVMBuilderRef builder = widening->builder;
    struct check check = {.builder = builder,
                          .instruction = instruction,
                          .moving = guessed_operand(analysis, instruction)};
    LLVMValueRef operand = LLVMGetOperand(instruction, check.moving);
    LLVMValueRef other = LLVMGetOperand(instruction, !check.moving);
    LLVMTypeRef type = LLVMTypeOf(operand);
    struct shape shape = shape_of(analysis, operand);
    struct stride down = shape.along[AXIS_ROW];
    int64_t span = shape.along[AXIS_LANE].step * (widening->tile.width - 1), row_span = 0;
    unsigned rows = MAX(rows_of(widening, operand), rows_of(widening, other));
    /* One range can cover all the rows of a comparison. */
    if (!span && has_step(down, 1) && !down.assumed && is_uniform(analysis, other)) {
        row_span = rows - 1;
        rows = 1;
    }

    LLVMValueRef expected = NULL;
    for (unsigned row = 0; row < rows; row++) {
        LLVMValueRef first = first_lane(widening, operand, row);
        check.other = first_lane(widening, other, row);
        check.span = integer_of(type, llabs(span) + row_span);
        check.low = LLVMBuildAdd(builder, first, integer_of(type, MIN(span, 0)), "");
        check.high = LLVMBuildAdd(builder, check.low, check.span, "");
        if (!expected && LLVMIsAICmpInst(instruction))
            expected = build_comparison(&check, first);
        if (shape.along[AXIS_LANE].assumed)
            check_assumption(&check, widening, operand, row, span);
        check_range(&check, facts_of(analysis, instruction)->guess, expected);
    }
    return check.holds;
}

void build_guess_check(struct widening *widening, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef holds = compares_in_step(widening->analysis, instruction)
                             ? build_no_wrap(widening, instruction)
                             : build_row_checks(widening, instruction);
    LLVMBasicBlockRef held = append_block(builder, "guess_held");
    build_likely_branch(builder, LLVMBuildFreeze(builder, holds, ""), held,
                        widening->request->retry);
    LLVMPositionBuilderAtEnd(builder, held);
}
