/* An ordinary store first reads the line that it fills. When a launch moves more than the caches
 * hold, a buffer that is only written is better stored around them. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/optimise/optimise.h"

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

static void choose_in_region(struct region *region)
{
    const struct flow *flow = region->flow;
    g_autoptr(GHashTable) buffers = g_hash_table_new_full(NULL, NULL, NULL, traffic_free);
    for (int n = 0; n < flow->count; n++)
        FOR_EACH_IN_NODE (instruction, &flow->nodes[n])
            if (is_plain_access(instruction))
                note_access(buffers, instruction, flow->nodes[n].depth > 0);
    region->streaming_stores = g_ptr_array_new();
    for (unsigned i = 0; i < LLVMCountParams(flow->function); i++) {
        struct traffic *traffic = g_hash_table_lookup(buffers, LLVMGetParam(flow->function, i));
        region->item_bytes += traffic ? MAX(traffic->loaded, traffic->stored) : 0;
        if (traffic && !traffic->loaded)
            g_ptr_array_extend(region->streaming_stores, traffic->stores, NULL, NULL);
    }
}

void choose_streaming_stores(struct body *body)
{
    /* Arm's cores find such streams themselves, and ordered kernels may publish what they store. */
    if (body->compilation->instruction_set == ISA_NEON || body->ordered)
        return;
    for (unsigned i = 0; i < body->region_count; i++)
        if (body->regions[i].wide.width)
            choose_in_region(&body->regions[i]);
}
