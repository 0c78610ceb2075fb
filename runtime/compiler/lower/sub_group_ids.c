/* A sub-group is a run of work-items with consecutive local linear ids. Only a group's last may be
 * partial. */
#include "runtime/compiler/lower/sub_group_ids.h"

#include "runtime/compiler/lower/lower.h"

bool check_sub_group_sizes(struct compilation *compilation)
{
    bool sound = true;
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        const struct kernel_info *info = &compilation->kernels[i].info;
        uint32_t size = info->sub_group_size;
        if (size < MIN_SUB_GROUP_SIZE || size > MAX_SUB_GROUP_SIZE || size & (size - 1))
            sound = build_error(NULL,
                                "kernel '%s' requires a sub-group size of %u; use 8, 16, 32 or 64",
                                info->name, size);
    }
    return sound;
}

/* Whether the code may take each row along dimension 0 to start a sub-group. */
static bool rows_start_sub_groups(const struct body *body)
{
    const struct kernel *kernel = body->kernel;
    const uint32_t *local = kernel->info.required_local_size;
    if (local[0] && local[1] * local[2] == 1)
        return true;
    if (local[0] && (kernel->info.uniform_groups || local[0] % kernel->info.sub_group_size))
        return local[0] % kernel->info.sub_group_size == 0;
    return body->vectorises && !kernel->has_ragged_rows;
}

bool rely_on_aligned_rows(struct body *body)
{
    bool holds = rows_start_sub_groups(body);
    body->assumes_aligned_rows |= holds;
    return holds;
}

static LLVMValueRef build_size(const struct body *body, LLVMBuilderRef builder,
                               enum parameter parameter, unsigned dimension)
{
    return LLVMBuildTrunc(builder, query_value(body, builder, parameter, dimension),
                          LLVMInt32TypeInContext(body->compilation->context), "");
}

static LLVMValueRef build_item_count(const struct body *body, LLVMBuilderRef builder,
                                     enum parameter sizes)
{
    LLVMValueRef count = build_size(body, builder, sizes, 0);
    for (unsigned d = 1; d < 3; d++)
        count = LLVMBuildNUWMul(builder, count, build_size(body, builder, sizes, d), "");
    return count;
}

/* The local linear id of the first work-item in this one's row. */
static LLVMValueRef build_row_start(const struct body *body, LLVMBuilderRef builder)
{
    LLVMValueRef row = LLVMBuildNUWMul(builder, build_size(body, builder, PARAMETER_LOCAL_ID, 2),
                                       build_size(body, builder, PARAMETER_LOCAL_SIZE, 1), "");
    row = LLVMBuildNUWAdd(builder, row, build_size(body, builder, PARAMETER_LOCAL_ID, 1), "");
    return LLVMBuildNUWMul(builder, row, build_size(body, builder, PARAMETER_LOCAL_SIZE, 0), "");
}

/* With aligned rows, the forms below show the vectoriser what is uniform within a sub-group. */
static LLVMValueRef build_id(struct body *body, LLVMBuilderRef builder, LLVMValueRef size,
                             bool within)
{
    LLVMValueRef id = build_size(body, builder, PARAMETER_LOCAL_ID, 0);
    LLVMOpcode opcode = within ? LLVMURem : LLVMUDiv;
    if (!rely_on_aligned_rows(body))
        return LLVMBuildBinOp(builder, opcode,
                              LLVMBuildNUWAdd(builder, build_row_start(body, builder), id, ""),
                              size, "");
    id = LLVMBuildBinOp(builder, opcode, id, size, "");
    return within
               ? id
               : LLVMBuildNUWAdd(builder, id,
                                 LLVMBuildUDiv(builder, build_row_start(body, builder), size, ""),
                                 "");
}

static LLVMValueRef build_own_size(struct body *body, LLVMBuilderRef builder, LLVMValueRef size)
{
    LLVMValueRef count = build_item_count(body, builder, PARAMETER_LOCAL_SIZE);
    int64_t known;
    if (constant_value(count, &known) && known % body->kernel->info.sub_group_size == 0)
        return size;
    LLVMValueRef before = LLVMBuildNUWMul(builder, build_id(body, builder, size, false), size, "");
    return build_binary_intrinsic(builder, "umin", LLVMBuildSub(builder, count, before, ""), size);
}

LLVMValueRef build_sub_group_query(struct body *body, LLVMBuilderRef builder,
                                   enum group_builtin query)
{
    LLVMTypeRef type = LLVMInt32TypeInContext(body->compilation->context);
    LLVMValueRef size = integer_of(type, body->kernel->info.sub_group_size);
    body->uses_sub_groups = true;
    switch (query) {
    case BUILTIN_SUB_GROUP_ID:
    case BUILTIN_SUB_GROUP_LOCAL_ID:
        return build_id(body, builder, size, query == BUILTIN_SUB_GROUP_LOCAL_ID);
    case BUILTIN_SUB_GROUP_SIZE:
        return build_own_size(body, builder, size);
    case BUILTIN_SUB_GROUP_COUNT:
    case BUILTIN_ENQUEUED_SUB_GROUP_COUNT: {
        LLVMValueRef count = build_item_count(
            body, builder,
            query == BUILTIN_SUB_GROUP_COUNT ? PARAMETER_LOCAL_SIZE : PARAMETER_ENQUEUED_SIZE);
        LLVMValueRef spare = integer_of(type, body->kernel->info.sub_group_size - 1);
        return LLVMBuildUDiv(builder, LLVMBuildNUWAdd(builder, count, spare, ""), size, "");
    }
    default:
        return size;
    }
}
