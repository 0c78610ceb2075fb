/* convert_TYPE, with and without saturation, in every rounding mode. The processor stays in
 * round-to-nearest: a directed rounding corrects the nearest value by one step. */
#include "runtime/compiler/builtins/conversion.h"

#include "runtime/compiler/builtins/vector_form.h"

#include <float.h>

struct integer {
    LLVMTypeRef type;
    bool is_signed;
};

/* Where the nearest value lies from the exact one, by lane. */
struct error {
    LLVMValueRef above, below;
};

enum rounding rounding_of(const char *name, enum rounding otherwise)
{
    static const char *const suffixes[] = {[ROUND_TO_NEAREST] = "_rte",
                                           [ROUND_TO_ZERO] = "_rtz",
                                           [ROUND_UP] = "_rtp",
                                           [ROUND_DOWN] = "_rtn"};
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        if (g_str_has_suffix(name, suffixes[i]))
            return (enum rounding)i;
    }
    return otherwise;
}

bool is_width_and_modes(const char *text)
{
    text += strspn(text, "0123456789");
    skip_prefix(&text, "_sat");
    return !*text || (skip_prefix(&text, "_rt") && strlen(text) == 1);
}

static unsigned value_bits(struct integer integer)
{
    return element_bits(integer.type) - integer.is_signed;
}

static int64_t largest(struct integer integer)
{
    return (int64_t)(UINT64_MAX >> (64 - value_bits(integer)));
}

/* One more than the largest value, which unlike that is exact as a real. */
static double beyond_largest(struct integer integer)
{
    return 2 * (double)(UINT64_C(1) << (value_bits(integer) - 1));
}

static bool fits_exactly(struct integer integer, LLVMTypeRef real)
{
    return value_bits(integer) <= (element_bits(real) == 32 ? FLT_MANT_DIG : DBL_MANT_DIG);
}

static LLVMValueRef integer_to_integer(LLVMBuilderRef builder, LLVMValueRef value,
                                       struct integer from, struct integer to, bool saturate)
{
    int64_t highest = largest(to);
    bool narrows = value_bits(to) < value_bits(from);
    if (saturate && from.is_signed && (narrows || !to.is_signed))
        value = build_binary_intrinsic(builder, "smax", value,
                                       integer_of(from.type, to.is_signed ? ~highest : 0));
    if (saturate && narrows)
        value = build_binary_intrinsic(builder, from.is_signed ? "smin" : "umin", value,
                                       integer_of(from.type, highest));
    return LLVMBuildIntCast2(builder, value, to.type, from.is_signed, "");
}

static LLVMValueRef build_compare(LLVMBuilderRef builder, LLVMRealPredicate predicate,
                                  LLVMValueRef value, double bound)
{
    return LLVMBuildFCmp(builder, predicate, value, LLVMConstReal(LLVMTypeOf(value), bound), "");
}

/* Keeps the lanes that compare so to `bound`, and sets the rest to it: one max or min instruction.
 */
static LLVMValueRef build_bound(LLVMBuilderRef builder, LLVMRealPredicate predicate,
                                LLVMValueRef value, double bound)
{
    return LLVMBuildSelect(builder, build_compare(builder, predicate, value, bound), value,
                           LLVMConstReal(LLVMTypeOf(value), bound), "");
}

/* Out of range, the result is some value, as OpenCL has it, and not LLVM's poison. */
static LLVMValueRef build_truncation(LLVMBuilderRef builder, LLVMValueRef value, struct integer to)
{
    LLVMTypeRef wide = integer_like(to.type, MAX(element_bits(to.type), 32));
    LLVMOpcode opcode = to.is_signed || wide != to.type ? LLVMFPToSI : LLVMFPToUI;
    LLVMValueRef whole = LLVMBuildCast(builder, opcode, value, wide, "");
    return LLVMBuildTrunc(builder, LLVMBuildFreeze(builder, whole, ""), to.type, "");
}

/* LLVM's own saturating conversions are done a lane at a time on x86. */
static LLVMValueRef build_saturation(LLVMBuilderRef builder, LLVMValueRef value, struct integer to)
{
    double beyond = beyond_largest(to);
    LLVMValueRef result = build_bound(builder, LLVMRealOGT, value, to.is_signed ? -beyond : 0);
    if (fits_exactly(to, LLVMTypeOf(value))) {
        result =
            build_truncation(builder, build_bound(builder, LLVMRealOLT, result, beyond - 1), to);
    } else {
        result = LLVMBuildSelect(builder, build_compare(builder, LLVMRealOGE, value, beyond),
                                 integer_of(to.type, largest(to)),
                                 build_truncation(builder, result, to), "");
    }
    if (!to.is_signed)
        return result;
    return LLVMBuildSelect(builder, build_compare(builder, LLVMRealUNO, value, 0),
                           LLVMConstNull(to.type), result, "");
}

static LLVMValueRef real_to_integer(LLVMBuilderRef builder, LLVMValueRef value, struct integer to,
                                    bool saturate, enum rounding rounding)
{
    static const char *const intrinsics[] = {
        [ROUND_TO_NEAREST] = "rint", [ROUND_UP] = "ceil", [ROUND_DOWN] = "floor"};
    LLVMTypeRef type = LLVMTypeOf(value);
    if (rounding != ROUND_TO_ZERO)
        value = build_intrinsic(builder, intrinsics[rounding], &type, 1, &value, 1);
    return saturate ? build_saturation(builder, value, to) : build_truncation(builder, value, to);
}

/* Neighbouring reals of one sign have neighbouring bit patterns, in order of magnitude. */
static LLVMValueRef build_correction(LLVMBuilderRef builder, LLVMValueRef nearest,
                                     struct error error, enum rounding rounding)
{
    LLVMTypeRef type = integer_like(LLVMTypeOf(nearest), element_bits(LLVMTypeOf(nearest)));
    LLVMValueRef bits = LLVMBuildBitCast(builder, nearest, type, "");
    LLVMValueRef negative = LLVMBuildICmp(builder, LLVMIntSLT, bits, LLVMConstNull(type), "");
    LLVMValueRef wrong = rounding == ROUND_UP ? error.below : error.above;
    if (rounding == ROUND_TO_ZERO)
        wrong = LLVMBuildSelect(builder, negative, error.below, error.above, "");
    LLVMValueRef outward = integer_of(type, 1), inward = LLVMConstAllOnes(type);
    LLVMValueRef step =
        LLVMBuildSelect(builder, negative, rounding == ROUND_DOWN ? outward : inward,
                        rounding == ROUND_UP ? outward : inward, "");
    bits = LLVMBuildSelect(builder, wrong, LLVMBuildAdd(builder, bits, step, ""), bits, "");
    return LLVMBuildBitCast(builder, bits, LLVMTypeOf(nearest), "");
}

static LLVMValueRef integer_to_real(LLVMBuilderRef builder, LLVMValueRef value, struct integer from,
                                    LLVMTypeRef to, enum rounding rounding)
{
    LLVMValueRef nearest =
        LLVMBuildCast(builder, from.is_signed ? LLVMSIToFP : LLVMUIToFP, value, to, "");
    if (rounding == ROUND_TO_NEAREST || fits_exactly(from, to))
        return nearest;
    LLVMValueRef back = build_saturation(builder, nearest, from);
    LLVMValueRef greater =
        LLVMBuildICmp(builder, from.is_signed ? LLVMIntSGT : LLVMIntUGT, back, value, "");
    LLVMValueRef saturated = build_compare(builder, LLVMRealOGE, nearest, beyond_largest(from));
    struct error error = {
        .above = LLVMBuildOr(builder, greater, saturated, ""),
        .below = LLVMBuildICmp(builder, from.is_signed ? LLVMIntSLT : LLVMIntULT, back, value, ""),
    };
    return build_correction(builder, nearest, error, rounding);
}

static struct error real_error(LLVMBuilderRef builder, LLVMValueRef nearest, LLVMValueRef exact)
{
    LLVMValueRef back = LLVMBuildFPCast(builder, nearest, LLVMTypeOf(exact), "");
    return (struct error){.above = LLVMBuildFCmp(builder, LLVMRealOGT, back, exact, ""),
                          .below = LLVMBuildFCmp(builder, LLVMRealOLT, back, exact, "")};
}

static LLVMValueRef real_to_real(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef to,
                                 enum rounding rounding)
{
    LLVMValueRef nearest = LLVMBuildFPCast(builder, value, to, "");
    if (rounding == ROUND_TO_NEAREST || element_bits(to) >= element_bits(LLVMTypeOf(value)))
        return nearest;
    return build_correction(builder, nearest, real_error(builder, nearest, value), rounding);
}

/* Rounds to the neighbour with an odd last bit, so that rounding once more does no harm. */
static LLVMValueRef double_to_odd_float(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMTypeRef bits = integer_like(LLVMTypeOf(value), 32);
    LLVMTypeRef type = float_like(bits);
    LLVMValueRef truncated = real_to_real(builder, value, type, ROUND_TO_ZERO);
    struct error error = real_error(builder, truncated, value);
    LLVMValueRef inexact = LLVMBuildOr(builder, error.above, error.below, "");
    LLVMValueRef odd = LLVMBuildOr(builder, LLVMBuildBitCast(builder, truncated, bits, ""),
                                   LLVMBuildZExt(builder, inexact, bits, ""), "");
    return LLVMBuildBitCast(builder, odd, type, "");
}

static LLVMValueRef build_library_conversion(struct library *library, LLVMBuilderRef builder,
                                             const char *symbol, LLVMValueRef value)
{
    return build_vector_call(builder, library_function(library, symbol), &value,
                             element_count(LLVMTypeOf(value)));
}

LLVMValueRef build_from_half(struct library *library, LLVMBuilderRef builder, LLVMValueRef halves)
{
    LLVMValueRef bits = LLVMBuildBitCast(builder, halves, integer_like(LLVMTypeOf(halves), 16), "");
    return build_library_conversion(library, builder, "__clscope_half_to_float", bits);
}

LLVMValueRef build_to_half(struct library *library, LLVMBuilderRef builder, LLVMValueRef reals,
                           enum rounding rounding)
{
    if (element_bits(LLVMTypeOf(reals)) == 64)
        reals = double_to_odd_float(builder, reals);
    LLVMValueRef nearest =
        build_library_conversion(library, builder, "__clscope_float_to_half", reals);
    if (rounding == ROUND_TO_NEAREST)
        return nearest;
    struct error error = real_error(builder, build_from_half(library, builder, nearest), reals);
    return build_correction(builder, nearest, error, rounding);
}

/* An integer that a float must round is beyond every half. */
static LLVMValueRef convert_to_half(struct overload *overload, LLVMValueRef value,
                                    struct integer from, enum rounding rounding)
{
    LLVMBuilderRef builder = overload->builder;
    if (!is_real(from.type))
        value = integer_to_real(builder, value, from, float_like(from.type), ROUND_TO_NEAREST);
    return LLVMBuildBitCast(builder, build_to_half(overload->library, builder, value, rounding),
                            overload->result_type, "");
}

static bool names_type(const char *name)
{
    static const char *const types[] = {"char", "short", "int", "long", "half", "float", "double"};
    skip_prefix(&name, "u");
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        if (skip_prefix(&name, types[i]))
            return is_width_and_modes(name);
    }
    return false;
}

bool write_conversion(struct overload *overload)
{
    const char *name = overload->signature.name;
    if (!skip_prefix(&name, "convert_") || overload->signature.count != 1 || !names_type(name))
        return false;
    LLVMValueRef value = overload->arguments[0];
    if (is_half(LLVMTypeOf(value)))
        value = build_from_half(overload->library, overload->builder, value);
    char source = overload->signature.parameters[0].element;
    struct integer from = {LLVMTypeOf(value), element_is_signed(source)};
    struct integer to = {overload->result_type, name[0] != 'u'};
    bool saturate = strstr(name, "_sat");
    enum rounding rounding = rounding_of(name, is_real(to.type) ? ROUND_TO_NEAREST : ROUND_TO_ZERO);

    if (is_half(to.type))
        overload->result = convert_to_half(overload, value, from, rounding);
    else if (is_real(from.type) && is_real(to.type))
        overload->result = real_to_real(overload->builder, value, to.type, rounding);
    else if (is_real(from.type))
        overload->result = real_to_integer(overload->builder, value, to, saturate, rounding);
    else if (is_real(to.type))
        overload->result = integer_to_real(overload->builder, value, from, to.type, rounding);
    else
        overload->result = integer_to_integer(overload->builder, value, from, to, saturate);
    return true;
}
