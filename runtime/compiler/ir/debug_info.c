#include "runtime/compiler/ir/debug_info.h"

#include <string.h>

LLVMMetadataRef start_of(LLVMContextRef context, LLVMMetadataRef subprogram)
{
    return LLVMDIBuilderCreateDebugLocation(context, LLVMDISubprogramGetLine(subprogram), 0,
                                            subprogram, NULL);
}

/* LLVM-C can add a subprogram only together with a compile unit. */
static LLVMMetadataRef add_subprogram(LLVMValueRef function, LLVMMetadataRef model)
{
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(LLVMGetGlobalParent(function));
    LLVMMetadataRef file = LLVMDIScopeGetFile(model);
    LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageOpenCL, file, "", 0, true, "", 0,
                                   0, "", 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "",
                                   0, "", 0);
    unsigned line = LLVMDISubprogramGetLine(model);
    const char *name = name_of(function);
    LLVMMetadataRef subprogram = LLVMDIBuilderCreateFunction(
        builder, file, name, strlen(name), "", 0, file, line,
        LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero), true, true, line,
        LLVMDIFlagArtificial, true);
    LLVMDIBuilderFinalize(builder);
    LLVMDisposeDIBuilder(builder);
    return subprogram;
}

/* `moved` maps each place to its copy, and NULL to the place of the call. */
static LLVMMetadataRef as_inlined(LLVMContextRef context, LLVMMetadataRef place, GHashTable *moved)
{
    LLVMMetadataRef copy = g_hash_table_lookup(moved, place);
    if (copy)
        return copy;
    copy = LLVMDIBuilderCreateDebugLocation(
        context, LLVMDILocationGetLine(place), LLVMDILocationGetColumn(place),
        LLVMDILocationGetScope(place),
        as_inlined(context, LLVMDILocationGetInlinedAt(place), moved));
    g_hash_table_insert(moved, place, copy);
    return copy;
}

/* A subprogram describes one function, so each further copy counts as inlined into a new one. */
void adopt_subprogram(LLVMValueRef function, LLVMMetadataRef subprogram)
{
    bool is_taken = false;
    FOR_EACH_FUNCTION (other, LLVMGetGlobalParent(function))
        is_taken |= LLVMGetSubprogram(other) == subprogram;
    LLVMSetSubprogram(function, is_taken ? add_subprogram(function, subprogram) : subprogram);
    if (!is_taken)
        return;
    LLVMContextRef context = context_of(function);
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(moved, NULL, start_of(context, LLVMGetSubprogram(function)));
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
            if (place)
                LLVMInstructionSetDebugLoc(instruction, as_inlined(context, place, moved));
            /* It holds places too. */
            if (LLVMIsABranchInst(instruction))
                set_metadata(instruction, "llvm.loop", NULL);
        }
    }
}
