#include "runtime/compiler/lower/lower.h"

#include "runtime/compiler/ir/globals.h"

struct placement {
    struct body *body;
    GHashTable *offsets; /* of the variables met so far */
};

static bool is_local(LLVMValueRef variable, void *data)
{
    (void)data;
    return LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == LOCAL_ADDRESS_SPACE;
}

static LLVMValueRef build_address(LLVMBuilderRef builder, LLVMValueRef variable, void *data)
{
    struct placement *placement = data;
    void *offset;
    if (!g_hash_table_lookup_extended(placement->offsets, variable, NULL, &offset)) {
        uint64_t size = LLVMABISizeOfType(layout_of(placement->body->function),
                                          LLVMGlobalGetValueType(variable));
        /* Vectors of an array then keep to their cache lines. */
        uint64_t alignment =
            max_u64(LLVMGetAlignment(variable), size >= CACHE_LINE ? CACHE_LINE : 1);
        uint64_t *used = &placement->body->local_bytes;
        offset = GSIZE_TO_POINTER(round_up(*used, alignment));
        *used = GPOINTER_TO_SIZE(offset) + size;
        g_hash_table_insert(placement->offsets, variable, offset);
    }
    LLVMValueRef memory = LLVMBuildAddrSpaceCast(
        builder, parameter_at(builder, PARAMETER_LOCAL_MEMORY), LLVMTypeOf(variable), "");
    return build_constant_offset(builder, memory, (int64_t)GPOINTER_TO_SIZE(offset));
}

void place_local_variables(struct body *body)
{
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    struct placement placement = {body, offsets};
    body->local_bytes = 0;
    move_globals(body->function, &(struct global_mover){is_local, build_address, &placement});
}
