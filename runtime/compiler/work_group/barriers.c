/* A region is all the code that can be reached from the kernel's start, or from a barrier, without
 * passing a barrier. The group runs one region for all its work-items, and then the region that
 * follows the barrier at which they stopped. So barriers may stand in any control flow. */
#include "runtime/compiler/work_group/body.h"

#include <string.h>

/* A value that outlives a barrier. */
struct kept {
    LLVMValueRef value;
    LLVMValueRef variable; /* holds it within a region */
    bool shared;           /* the same for the whole group */
    uint64_t place;        /* in shared or private memory */
};

struct region {
    unsigned number;
    LLVMBasicBlockRef start;
    LLVMValueRef barrier; /* the branch to the start, which stands for it */
    GPtrArray *live;      /* of struct kept, at the start */
};

struct split {
    struct body *body;
    LLVMBuilderRef builder;
    GPtrArray *regions;
    GHashTable *region_at; /* the regions that follow barriers, by their start */
    GPtrArray *kept;
    /* Work-items that return while others go on to a barrier break OpenCL's rules, but run on
     * GPUs. Where that can happen, a flag in private memory keeps them out of later regions. */
    bool tracks_returns;
    uint64_t running_flag;
};

static void region_free(void *data)
{
    struct region *region = data;
    g_ptr_array_unref(region->live);
    g_free(region);
}

static struct region *add_region(struct split *split, LLVMBasicBlockRef start)
{
    struct region *region = g_new(struct region, 1);
    *region = (struct region){split->regions->len, start, NULL, g_ptr_array_new()};
    g_ptr_array_add(split->regions, region);
    return region;
}

static void find_regions(struct split *split)
{
    g_autoptr(GPtrArray) instructions = instructions_of(split->body->function);
    g_autoptr(GPtrArray) barriers = g_ptr_array_new();
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        if (strcmp(callee_name(instruction), BARRIER_NAME) == 0) {
            split_block_before(instruction);
            g_ptr_array_add(barriers, instruction);
        }
    }
    add_region(split, LLVMGetEntryBasicBlock(split->body->function));
    FOR_EACH (LLVMValueRef, barrier, barriers) {
        LLVMBasicBlockRef start = LLVMGetInstructionParent(barrier);
        struct region *region = add_region(split, start);
        region->barrier = LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(start)));
        g_hash_table_insert(split->region_at, start, region);
        LLVMInstructionEraseFromParent(barrier);
    }
}

/* Gives the regions at whose start the value is live. */
static GPtrArray *regions_needing(const struct split *split, LLVMValueRef value)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user)) {
            g_ptr_array_add(blocks, LLVMGetInstructionParent(user));
            continue;
        }
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == value)
                g_ptr_array_add(blocks, LLVMGetIncomingBlock(user, i));
    }

    GPtrArray *regions = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (LLVMBasicBlockRef, block, blocks) {
        if (block == LLVMGetInstructionParent(value) || !g_hash_table_add(seen, block))
            continue;
        if (g_hash_table_contains(split->region_at, block))
            g_ptr_array_add(regions, g_hash_table_lookup(split->region_at, block));
        FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
            g_ptr_array_add(blocks, LLVMGetInstructionParent(LLVMGetUser(use)));
    }
    return regions;
}

static void find_kept_values(struct split *split)
{
    struct body *body = split->body;
    LLVMTargetDataRef layout = layout_of(body->function);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    FOR_EACH (LLVMValueRef, value, instructions) {
        g_autoptr(GPtrArray) regions = regions_needing(split, value);
        if (!regions->len)
            continue;
        struct kept *kept = g_new0(struct kept, 1);
        kept->value = value;
        kept->place = reserve_private(body, LLVMABISizeOfType(layout, LLVMTypeOf(value)),
                                      LLVMABIAlignmentOfType(layout, LLVMTypeOf(value)));
        g_ptr_array_add(split->kept, kept);
        FOR_EACH (struct region *, region, regions)
            g_ptr_array_add(region->live, kept);
    }
}

static LLVMValueRef build_reload(LLVMBuilderRef builder, LLVMValueRef value, void *variable)
{
    return LLVMBuildLoad2(builder, LLVMTypeOf(value), variable, "");
}

/* Afterwards no register is live across a barrier. */
static void demote_kept_values(const struct split *split)
{
    /* The variables get a block of their own, which belongs to no region. */
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(split->body->function);
    LLVMInsertBasicBlockInContext(split->body->compilation->context, entry, "");
    FOR_EACH (struct kept *, kept, split->kept) {
        position_after(split->builder, kept->value);
        kept->variable = build_variable(split->builder, LLVMTypeOf(kept->value));
        rebuild_at_uses(kept->value, build_reload, kept->variable);
        position_after(split->builder, kept->value);
        LLVMBuildStore(split->builder, kept->value, kept->variable);
    }
}

static LLVMValueRef build_kept_address(LLVMBuilderRef builder, const struct kept *kept,
                                       enum parameter shared_memory)
{
    if (kept->shared)
        return build_constant_offset(builder, parameter_at(builder, shared_memory),
                                     (int64_t)kept->place);
    return build_private_address(
        builder, kept->place,
        LLVMABISizeOfType(layout_of(function_of(kept->value)), LLVMTypeOf(kept->value)));
}

static void build_set_running(const struct split *split, bool running)
{
    if (split->tracks_returns)
        LLVMBuildStore(
            split->builder,
            integer_of(LLVMInt32TypeInContext(split->body->compilation->context), running),
            build_private_address(split->builder, split->running_flag, sizeof(int32_t)));
}

/* Builds the block that ends a region at the barrier before `next`. */
static LLVMBasicBlockRef build_exit(const struct split *split, const struct region *next,
                                    GHashTable *own_blocks, GHashTable *copies,
                                    LLVMBasicBlockRef end)
{
    LLVMBuilderRef builder = split->builder;
    LLVMBasicBlockRef exit = append_block(builder, "barrier");
    LLVMPositionBuilderAtEnd(builder, exit);
    FOR_EACH (struct kept *, kept, next->live)
        if (g_hash_table_contains(own_blocks, LLVMGetInstructionParent(kept->value)))
            LLVMBuildStore(builder,
                           build_read(builder, g_hash_table_lookup(copies, kept->variable)),
                           build_kept_address(builder, kept, PARAMETER_SHARED_OUT));
    const struct region *first = split->regions->pdata[0];
    if (g_hash_table_contains(own_blocks, first->start))
        build_set_running(split, true);
    LLVMBuildStore(
        builder,
        integer_of(LLVMInt32TypeInContext(split->body->compilation->context), next->number),
        parameter_at(builder, PARAMETER_SHARED_OUT));
    LLVMBuildBr(builder, end);
    return exit;
}

/* Lists the region's blocks, its start first, and the regions that may follow it. */
static void collect_blocks(const struct split *split, const struct region *region,
                           GPtrArray *blocks, GHashTable *own_blocks, GPtrArray *followers)
{
    g_ptr_array_add(blocks, region->start);
    g_hash_table_add(own_blocks, region->start);
    FOR_EACH (LLVMBasicBlockRef, block, blocks) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            LLVMBasicBlockRef successor = LLVMGetSuccessor(branch, i);
            if (g_hash_table_contains(split->region_at, successor))
                g_ptr_array_add(followers, g_hash_table_lookup(split->region_at, successor));
            else if (g_hash_table_add(own_blocks, successor))
                g_ptr_array_add(blocks, successor);
        }
    }
}

static void build_start(const struct split *split, const struct region *region, GHashTable *copies,
                        LLVMBasicBlockRef end)
{
    LLVMBuilderRef builder = split->builder;
    if (split->tracks_returns && region->number) {
        LLVMBasicBlockRef resume = append_block(builder, "resume");
        LLVMValueRef flag = LLVMBuildLoad2(
            builder, LLVMInt32TypeInContext(split->body->compilation->context),
            build_private_address(builder, split->running_flag, sizeof(int32_t)), "");
        LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, flag, ""), resume, end);
        LLVMPositionBuilderAtEnd(builder, resume);
    }
    FOR_EACH (struct kept *, kept, region->live) {
        LLVMValueRef value =
            LLVMBuildLoad2(builder, LLVMTypeOf(kept->value),
                           build_kept_address(builder, kept, PARAMETER_SHARED_IN), "");
        LLVMBuildStore(builder, value, g_hash_table_lookup(copies, kept->variable));
    }
    LLVMBuildBr(builder, g_hash_table_lookup(copies, region->start));
}

static LLVMValueRef build_region(const struct split *split, const struct region *region)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_autoptr(GPtrArray) followers = g_ptr_array_new();
    g_autoptr(GHashTable) own_blocks = g_hash_table_new(NULL, NULL);
    collect_blocks(split, region, blocks, own_blocks, followers);

    LLVMBuilderRef builder = split->builder;
    LLVMValueRef function = body_add_function(split->body, "clscope.region");
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context_of(function), function, "");
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMBasicBlockRef returned = append_block(builder, "returned");
    LLVMBasicBlockRef end = append_block(builder, "end");

    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        g_hash_table_insert(copies, LLVMGetParam(split->body->function, i),
                            LLVMGetParam(function, i));
    FOR_EACH (struct kept *, kept, split->kept)
        g_hash_table_insert(copies, kept->variable,
                            build_variable(builder, LLVMTypeOf(kept->value)));
    clone_blocks(builder, blocks, copies, returned);

    FOR_EACH (struct region *, next, followers) {
        LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(next->barrier));
        LLVMSetSuccessor(g_hash_table_lookup(copies, next->barrier), 0,
                         build_exit(split, next, own_blocks, copies, end));
    }
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMPositionBuilderAtEnd(builder, entry);
    build_start(split, region, copies, end);
    LLVMPositionBuilderAtEnd(builder, returned);
    if (followers->len)
        build_set_running(split, false);
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
    return function;
}

void split_at_barriers(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func(region_free);
    g_autoptr(GHashTable) region_at = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    struct split split = {body, builder, regions, region_at, kept, .tracks_returns = true};

    find_regions(&split);
    body->kernel->info.has_barriers = regions->len > 1;
    if (regions->len == 1) {
        g_ptr_array_add(body->regions, g_steal_pointer(&body->function));
        return;
    }
    body->shared_bytes = sizeof(int32_t);
    if (split.tracks_returns)
        split.running_flag = reserve_private(body, sizeof(int32_t), sizeof(int32_t));
    find_kept_values(&split);
    demote_kept_values(&split);
    FOR_EACH (struct region *, region, regions)
        g_ptr_array_add(body->regions, build_region(&split, region));
    LLVMDeleteFunction(g_steal_pointer(&body->function));
}
