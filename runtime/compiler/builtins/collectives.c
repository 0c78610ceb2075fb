/* The functions of sub-groups and work-groups, in terms of core/collective.h. */
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/builtins/overload.h"
#include "runtime/compiler/core/collective.h"

static LLVMValueRef build_lane(struct overload *overload)
{
    return build_group_query(overload->builder, BUILTIN_SUB_GROUP_LOCAL_ID, NULL);
}

static LLVMValueRef build_ballot(struct overload *overload, LLVMValueRef truth)
{
    LLVMValueRef word =
        LLVMBuildZExt(overload->builder, truth, LLVMInt32TypeInContext(overload->context), "");
    return build_collective(overload->builder, (struct collective){.kind = COLLECTIVE_BALLOT}, word,
                            NULL);
}

/* ctlz or cttz of an i64, as an i32. */
static LLVMValueRef build_zero_count(struct overload *overload, const char *name, LLVMValueRef bits)
{
    LLVMTypeRef type = LLVMTypeOf(bits);
    LLVMValueRef operands[] = {bits, LLVMConstNull(LLVMInt1TypeInContext(overload->context))};
    return LLVMBuildTrunc(overload->builder,
                          build_intrinsic(overload->builder, name, &type, 1, operands, 2),
                          LLVMInt32TypeInContext(overload->context), "");
}

static LLVMValueRef build_first_active(struct overload *overload)
{
    LLVMValueRef yes = LLVMConstAllOnes(LLVMInt1TypeInContext(overload->context));
    return build_zero_count(overload, "cttz", build_ballot(overload, yes));
}

/* Moves a scalar a word at a time. */
static LLVMValueRef build_scalar_shuffle(LLVMBuilderRef builder, LLVMValueRef value,
                                         LLVMValueRef index)
{
    LLVMTypeRef type = LLVMTypeOf(value), whole = integer_like(type, element_bits(type));
    LLVMValueRef bits = LLVMBuildBitCast(builder, value, whole, ""), result = NULL;
    for (unsigned low = 0; low < element_bits(type); low += 32) {
        LLVMValueRef shift = integer_of(whole, low);
        LLVMValueRef word = LLVMBuildIntCast2(builder, LLVMBuildLShr(builder, bits, shift, ""),
                                              LLVMTypeOf(index), false, "");
        word =
            build_collective(builder, (struct collective){.kind = COLLECTIVE_SHUFFLE}, word, index);
        word = LLVMBuildShl(builder, LLVMBuildIntCast2(builder, word, whole, false, ""), shift, "");
        result = result ? LLVMBuildOr(builder, result, word, "") : word;
    }
    return LLVMBuildBitCast(builder, result, type, "");
}

static LLVMValueRef build_shuffle_of(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef index)
{
    LLVMValueRef result = value;
    for (unsigned i = 0; i < element_count(LLVMTypeOf(value)); i++)
        result =
            build_set_lane(builder, result, i,
                           build_scalar_shuffle(builder, build_get_lane(builder, value, i), index));
    return result;
}

/* Intel's relative shuffles take a second value, for an index outside the sub-group. */
static LLVMValueRef build_two_source_shuffle(struct overload *overload, bool is_up)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef *arguments = overload->arguments;
    LLVMValueRef index =
        LLVMBuildBinOp(builder, is_up ? LLVMSub : LLVMAdd, build_lane(overload), arguments[2], "");
    LLVMValueRef size = build_group_query(builder, BUILTIN_MAX_SUB_GROUP_SIZE, NULL);
    LLVMValueRef inside = build_shuffle_of(builder, arguments[is_up], index);
    LLVMValueRef outside = build_shuffle_of(builder, arguments[!is_up], index);
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, index, size, ""), inside,
                           outside, "");
}

/* The work-item whose value a shuffle takes, or NULL for another function. */
static LLVMValueRef build_source(struct overload *overload, const char *name)
{
    static const struct {
        const char *name;
        LLVMOpcode opcode;
    } relative[] = {{"shuffle_xor", LLVMXor},
                    {"shuffle_up", LLVMSub},
                    {"shuffle_down", LLVMAdd},
                    {"rotate", LLVMAdd}};
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef *arguments = overload->arguments;
    unsigned count = overload->signature.count;
    if (count == 1 && g_str_equal(name, "broadcast_first"))
        return build_first_active(overload);
    if (count == 3 && g_str_equal(name, "clustered_rotate")) {
        LLVMValueRef lane = build_lane(overload);
        LLVMValueRef low = LLVMBuildSub(builder, arguments[2], integer_of(LLVMTypeOf(lane), 1), "");
        LLVMValueRef moved = LLVMBuildAdd(builder, lane, arguments[1], "");
        return LLVMBuildXor(builder, lane,
                            LLVMBuildAnd(builder, LLVMBuildXor(builder, lane, moved, ""), low, ""),
                            "");
    }
    if (count != 2 || LLVMTypeOf(arguments[1]) != LLVMInt32TypeInContext(overload->context))
        return NULL;
    if (g_str_equal(name, "shuffle") || g_str_equal(name, "broadcast"))
        return arguments[1];
    for (size_t i = 0; i < ARRAY_LENGTH(relative); i++)
        if (g_str_equal(name, relative[i].name))
            return LLVMBuildBinOp(builder, relative[i].opcode, build_lane(overload), arguments[1],
                                  "");
    return NULL;
}

static LLVMValueRef write_shuffle(struct overload *overload, const char *name)
{
    bool is_up = g_str_equal(name, "shuffle_up");
    if (overload->signature.count == 3 && (is_up || g_str_equal(name, "shuffle_down")))
        return build_two_source_shuffle(overload, is_up);
    LLVMValueRef source = build_source(overload, name);
    return source ? build_shuffle_of(overload->builder, overload->arguments[0], source) : NULL;
}

/* Gives an i1. */
static LLVMValueRef write_vote(struct overload *overload, const char *name)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef value = overload->arguments[0];
    if (overload->signature.count == 0 && g_str_equal(name, "elect"))
        return LLVMBuildICmp(builder, LLVMIntEQ, build_first_active(overload), build_lane(overload),
                             "");
    if (overload->signature.count != 1)
        return NULL;
    if (g_str_equal(name, "any"))
        return LLVMBuildIsNotNull(
            builder, build_ballot(overload, LLVMBuildIsNotNull(builder, value, "")), "");
    LLVMValueRef dissents = NULL;
    if (g_str_equal(name, "all")) {
        dissents = LLVMBuildIsNull(builder, value, "");
    } else if (g_str_equal(name, "all_equal")) {
        LLVMValueRef first = build_shuffle_of(builder, value, build_first_active(overload));
        dissents = is_integer(LLVMTypeOf(value))
                       ? LLVMBuildICmp(builder, LLVMIntNE, value, first, "")
                       : LLVMBuildFCmp(builder, LLVMRealUNE, value, first, "");
    }
    return dissents ? LLVMBuildIsNull(builder, build_ballot(overload, dissents), "") : NULL;
}

static bool parse_arithmetic(const char *name, char element, struct collective *collective)
{
    static const char *const kinds[] = {[COLLECTIVE_REDUCE] = "reduce_",
                                        [COLLECTIVE_CLUSTERED_REDUCE] = "clustered_reduce_",
                                        [COLLECTIVE_INCLUSIVE_SCAN] = "scan_inclusive_",
                                        [COLLECTIVE_EXCLUSIVE_SCAN] = "scan_exclusive_"};
    static const char *const combiners[] = {
        [COMBINE_ADD] = "add", [COMBINE_MUL] = "mul", [COMBINE_MIN] = "min", [COMBINE_MAX] = "max",
        [COMBINE_AND] = "and", [COMBINE_OR] = "or",   [COMBINE_XOR] = "xor"};
    for (unsigned i = COLLECTIVE_REDUCE; i < ARRAY_LENGTH(kinds) && !collective->kind; i++)
        if (skip_prefix(&name, kinds[i]))
            collective->kind = i;
    skip_prefix(&name, "logical_");
    for (unsigned i = 0; collective->kind && i < ARRAY_LENGTH(combiners); i++) {
        if (g_strcmp0(name, combiners[i]) != 0)
            continue;
        bool is_unsigned = strchr("htjm", element);
        collective->combiner = is_unsigned && i == COMBINE_MIN   ? COMBINE_UNSIGNED_MIN
                               : is_unsigned && i == COMBINE_MAX ? COMBINE_UNSIGNED_MAX
                                                                 : i;
        return true;
    }
    return false;
}

/* Reductions and scans. Halves are joined as floats, and rounded once. */
static LLVMValueRef write_arithmetic(struct overload *overload, const char *name,
                                     bool spans_work_group)
{
    LLVMBuilderRef builder = overload->builder;
    struct collective collective = {.spans_work_group = spans_work_group};
    if (!overload->signature.count ||
        !parse_arithmetic(name, overload->signature.parameters[0].element, &collective))
        return NULL;
    bool has_cluster = collective.kind == COLLECTIVE_CLUSTERED_REDUCE;
    LLVMValueRef value = overload->arguments[0];
    LLVMTypeRef type = LLVMTypeOf(value);
    if (overload->signature.count != 1U + has_cluster || is_vector(type) || is_pointer(type))
        return NULL;
    bool is_logical = strstr(name, "logical_");
    bool is_half = LLVMGetTypeKind(type) == LLVMHalfTypeKind;
    if (is_logical)
        value = LLVMBuildZExt(builder, LLVMBuildIsNotNull(builder, value, ""), type, "");
    if (is_half)
        value = LLVMBuildFPExt(builder, value, LLVMFloatTypeInContext(overload->context), "");
    value =
        build_collective(builder, collective, value, has_cluster ? overload->arguments[1] : NULL);
    return is_logical ? LLVMBuildAnd(builder, value, integer_of(type, 1), "")
           : is_half  ? LLVMBuildFPTrunc(builder, value, type, "")
                      : value;
}

/* A ballot is a uint4, of which no sub-group uses more than 64 bits. */
static LLVMValueRef build_ballot_vector(struct overload *overload, LLVMValueRef bits)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef result = LLVMConstNull(overload->result_type);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef word =
            LLVMBuildLShr(builder, bits, integer_of(LLVMTypeOf(bits), INT64_C(32) * i), "");
        result =
            build_set_lane(builder, result, i,
                           LLVMBuildTrunc(builder, word, element_type(overload->result_type), ""));
    }
    return result;
}

static LLVMValueRef build_ballot_bits(struct overload *overload, LLVMValueRef ballot)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMTypeRef type = LLVMInt64TypeInContext(overload->context);
    LLVMValueRef low = LLVMBuildZExt(builder, build_get_lane(builder, ballot, 0), type, "");
    LLVMValueRef high = LLVMBuildZExt(builder, build_get_lane(builder, ballot, 1), type, "");
    return LLVMBuildOr(builder, low, LLVMBuildShl(builder, high, integer_of(type, 32), ""), "");
}

/* The bits of the work-items whose ids are "eq", "ge", "gt", "le" or "lt" to this one's, or for any
 * other `relation` those of a full sub-group. */
static LLVMValueRef build_lane_mask(struct overload *overload, const char *relation)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMTypeRef type = LLVMInt64TypeInContext(overload->context);
    LLVMValueRef size = LLVMBuildZExt(
        builder, build_group_query(builder, BUILTIN_MAX_SUB_GROUP_SIZE, NULL), type, "");
    LLVMValueRef all = LLVMBuildLShr(builder, LLVMConstAllOnes(type),
                                     LLVMBuildSub(builder, integer_of(type, 64), size, ""), "");
    LLVMValueRef own = LLVMBuildShl(builder, integer_of(type, 1),
                                    LLVMBuildZExt(builder, build_lane(overload), type, ""), "");
    LLVMValueRef below = LLVMBuildSub(builder, own, integer_of(type, 1), "");
    LLVMValueRef through = LLVMBuildOr(builder, below, own, "");
    if (g_str_has_prefix(relation, "eq"))
        return own;
    if (relation[0] == 'l')
        return relation[1] == 't' ? below : through;
    if (relation[0] == 'g')
        return LLVMBuildXor(builder, all, relation[1] == 'e' ? below : through, "");
    return all;
}

static LLVMValueRef write_ballot_reading(struct overload *overload, const char *name)
{
    static const struct {
        const char *name, *relation;
    } counts[] = {{"inverse_ballot", "eq"},
                  {"ballot_bit_count", ""},
                  {"ballot_inclusive_scan", "le"},
                  {"ballot_exclusive_scan", "lt"}};
    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef *arguments = overload->arguments;
    if (!overload->signature.count || overload->signature.parameters[0].lanes != 4 ||
        !strstr(name, "ballot"))
        return NULL;
    LLVMTypeRef word = overload->result_type;
    if (overload->signature.count == 2 && g_str_equal(name, "ballot_bit_extract")) {
        LLVMValueRef place = LLVMBuildLShr(builder, arguments[1], integer_of(word, 5), "");
        LLVMValueRef part = LLVMBuildExtractElement(
            builder, arguments[0], LLVMBuildAnd(builder, place, integer_of(word, 3), ""), "");
        LLVMValueRef shift = LLVMBuildAnd(builder, arguments[1], integer_of(word, 31), "");
        return LLVMBuildAnd(builder, LLVMBuildLShr(builder, part, shift, ""), integer_of(word, 1),
                            "");
    }
    const char *relation = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
        if (g_str_equal(name, counts[i].name))
            relation = counts[i].relation;
    LLVMValueRef bits = LLVMBuildAnd(builder, build_ballot_bits(overload, arguments[0]),
                                     build_lane_mask(overload, relation ?: ""), "");
    LLVMTypeRef type = LLVMTypeOf(bits);
    if (relation)
        return LLVMBuildTrunc(builder, build_intrinsic(builder, "ctpop", &type, 1, &bits, 1), word,
                              "");
    if (g_str_equal(name, "ballot_find_lsb"))
        return build_zero_count(overload, "cttz", bits);
    return LLVMBuildSub(builder, integer_of(word, 63), build_zero_count(overload, "ctlz", bits),
                        "");
}

static LLVMValueRef write_sub_group_function(struct overload *overload, const char *name)
{
    LLVMBuilderRef builder = overload->builder;
    if (overload->signature.count == 1 && g_str_equal(name, "ballot"))
        return build_ballot_vector(
            overload,
            build_ballot(overload, LLVMBuildIsNotNull(builder, overload->arguments[0], "")));
    /* Every collective works on just the work-items that reach it. */
    skip_prefix(&name, "non_uniform_");
    LLVMValueRef vote = write_vote(overload, name);
    if (vote)
        return LLVMBuildZExt(builder, vote, overload->result_type, "");
    return write_shuffle(overload, name)
               ?: write_arithmetic(overload, name, false) ?: write_ballot_reading(overload, name);
}

/* The bits of all work-items' values, joined by `or`. */
static LLVMValueRef build_work_group_or(LLVMBuilderRef builder, LLVMValueRef bits)
{
    return build_collective(builder, (struct collective){COLLECTIVE_REDUCE, COMBINE_OR, true}, bits,
                            NULL);
}

static LLVMValueRef write_work_group_broadcast(struct overload *overload)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMTypeRef type = overload->result_type, whole = integer_like(type, element_bits(type));
    LLVMValueRef bits = LLVMBuildBitCast(builder, overload->arguments[0], whole, "");
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef id = build_group_query(
            builder, BUILTIN_LOCAL_ID, integer_of(LLVMInt32TypeInContext(overload->context), d));
        LLVMValueRef wanted = d + 1 < overload->signature.count ? overload->arguments[d + 1]
                                                                : LLVMConstNull(LLVMTypeOf(id));
        bits = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, id, wanted, ""), bits,
                               LLVMConstNull(whole), "");
    }
    return LLVMBuildBitCast(builder, build_work_group_or(builder, bits), type, "");
}

static LLVMValueRef write_work_group_function(struct overload *overload, const char *name)
{
    LLVMBuilderRef builder = overload->builder;
    if (overload->signature.count > 1 && g_str_equal(name, "broadcast"))
        return write_work_group_broadcast(overload);
    bool wants_all = g_str_equal(name, "all");
    if (overload->signature.count != 1 || !(wants_all || g_str_equal(name, "any")))
        return write_arithmetic(overload, name, true);
    LLVMTypeRef type = overload->result_type;
    LLVMValueRef decides = LLVMBuildICmp(builder, wants_all ? LLVMIntEQ : LLVMIntNE,
                                         overload->arguments[0], LLVMConstNull(type), "");
    return LLVMBuildXor(builder,
                        build_work_group_or(builder, LLVMBuildZExt(builder, decides, type, "")),
                        integer_of(type, wants_all), "");
}

bool write_collective(struct overload *overload)
{
    const char *name = overload->signature.name;
    if (g_str_equal(name, "sub_group_barrier")) {
        build_collective(overload->builder, (struct collective){.kind = COLLECTIVE_BARRIER}, NULL,
                         NULL);
        return true;
    }
    if (skip_prefix(&name, "sub_group_") || skip_prefix(&name, "intel_sub_group_"))
        overload->result = write_sub_group_function(overload, name);
    else if (skip_prefix(&name, "work_group_"))
        overload->result = write_work_group_function(overload, name);
    else if (skip_prefix(&name, "get_sub_group_") && g_str_has_suffix(name, "_mask"))
        overload->result = build_ballot_vector(overload, build_lane_mask(overload, name));
    return overload->result != NULL;
}
