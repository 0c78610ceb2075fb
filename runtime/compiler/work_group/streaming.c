/* An ordinary store first reads the line that it fills. When a launch moves more than the caches
 * hold, a buffer that is only written is better stored around them. */
#include "runtime/compiler/work_group/entry.h"

enum { STREAMING_BYTES = 48 << 20 };

/* What one work-item does with a buffer. */
struct traffic {
    uint64_t loaded, stored;
    GPtrArray *stores;
};

static void traffic_free(void *data)
{
    struct traffic *traffic = data;
    g_ptr_array_unref(traffic->stores);
    g_free(traffic);
}

static void note_access(GHashTable *buffers, LLVMValueRef access, bool in_loop)
{
    LLVMValueRef address = accessed_address(access), buffer = underlying_pointer(address);
    if (!buffer || LLVMGetPointerAddressSpace(LLVMTypeOf(address)) != GLOBAL_ADDRESS_SPACE)
        return;
    struct traffic *traffic = g_hash_table_lookup(buffers, buffer);
    if (!traffic) {
        traffic = g_new(struct traffic, 1);
        *traffic = (struct traffic){0, 0, g_ptr_array_new()};
        g_hash_table_insert(buffers, buffer, traffic);
    }
    /* Several accesses to one buffer are mostly to the same lines, or are alternatives. */
    uint64_t *most = LLVMIsALoadInst(access) ? &traffic->loaded : &traffic->stored;
    *most = MAX(*most, LLVMABISizeOfType(layout_of(function_of(access)), accessed_type(access)));
    if (LLVMIsAStoreInst(access) && !in_loop)
        g_ptr_array_add(traffic->stores, access);
}

static void choose_in_region(struct entry *entry, const struct flow *flow)
{
    g_autoptr(GHashTable) buffers = g_hash_table_new_full(NULL, NULL, NULL, traffic_free);
    for (int n = 0; n < flow->count; n++)
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n])
            if (is_plain_access(instruction))
                note_access(buffers, instruction, flow->nodes[n].depth > 0);
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    uint64_t bytes = 0;
    for (unsigned i = 0; i < LLVMCountParams(flow->function); i++) {
        struct traffic *traffic = g_hash_table_lookup(buffers, LLVMGetParam(flow->function, i));
        bytes += traffic ? MAX(traffic->loaded, traffic->stored) : 0;
        if (traffic && !traffic->loaded)
            g_ptr_array_add(written, traffic);
    }

    LLVMBuilderRef builder = entry->builder;
    LLVMValueRef total = integer_of(entry->size_type, (int64_t)bytes);
    for (unsigned d = 0; d < 3; d++)
        total = LLVMBuildMul(builder, total, entry->arguments[PARAMETER_GLOBAL_SIZE + d], "");
    LLVMValueRef is_large = LLVMBuildICmp(builder, LLVMIntUGE, total,
                                          integer_of(entry->size_type, STREAMING_BYTES), "");
    FOR_EACH (struct traffic *, traffic, written)
        FOR_EACH (LLVMValueRef, store, traffic->stores)
            g_hash_table_insert(entry->streaming, store, is_large);
}

void choose_streaming_stores(struct entry *entry)
{
    const struct body *body = entry->body;
    /* Arm's cores find such streams by themselves, and ordered kernels may publish what they store.
     */
    if (body->compilation->instruction_set == ISA_NEON || body->kernel->info.ordered)
        return;
    for (unsigned i = 0; i < body->region_count; i++)
        if (body->regions[i].wide.width)
            choose_in_region(entry, body->regions[i].flow);
}

void finish_streaming_stores(struct entry *entry)
{
    if (g_hash_table_size(entry->streaming))
        build_intrinsic(entry->builder, "x86.sse.sfence", NULL, 0, NULL, 0);
}
