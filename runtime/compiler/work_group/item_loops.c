#include "runtime/compiler/work_group/entry.h"

static void set_item(struct entry *entry, const LLVMValueRef id[3])
{
    LLVMBuilderRef builder = entry->builder;
    LLVMValueRef *arguments = entry->arguments;
    LLVMValueRef slot = integer_of(entry->size_type, 0);
    for (unsigned d = 3; d-- > 0;) {
        arguments[PARAMETER_LOCAL_ID + d] = id[d];
        arguments[PARAMETER_GLOBAL_ID + d] = LLVMBuildAdd(builder, entry->origin[d], id[d], "");
        arguments[PARAMETER_SHORT_GLOBAL_ID + d] =
            LLVMBuildTrunc(builder, arguments[PARAMETER_GLOBAL_ID + d],
                           LLVMInt32TypeInContext(context_of(slot)), "");
        if (entry->body->kernel->info.has_barriers)
            slot =
                LLVMBuildAdd(builder, LLVMBuildMul(builder, slot, entry->extent[d], ""), id[d], "");
    }
    arguments[PARAMETER_SLOT] = slot;
}

void build_item_loops(struct entry *entry, unsigned region)
{
    struct counted_loop loops[3];
    LLVMValueRef id[3];
    for (unsigned d = 3; d-- > 0;) {
        loops[d] = loop_open(entry->builder, integer_of(entry->size_type, 0), entry->extent[d], 1);
        id[d] = loops[d].index;
    }
    set_item(entry, id);
    clone_function(entry->builder, entry->body->regions->pdata[region], entry->arguments);
    for (unsigned d = 0; d < 3; d++)
        loop_close(entry->builder, &loops[d]);
}
