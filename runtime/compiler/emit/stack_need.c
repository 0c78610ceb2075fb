#include "runtime/compiler/emit/stack_need.h"

#include "runtime/compiler/ir/ir.h"
#include "runtime/compiler/ir/metadata.h"

#include <llvm-c/Object.h>
#include <string.h>

enum {
    /* A frame's return address, red zone and realignment. */
    FRAME_SLACK = 2 * KERNEL_ALIGNMENT + 16,
    /* For SLEEF and libc, which the code generator may call from any function. */
    LIBRARY_BYTES = 8 << 10,
    /* glibc's printf takes up to 64 KiB for one conversion. */
    PRINTF_BYTES = 96 << 10,
};

void ask_for_frame_sizes(struct compilation *compilation)
{
    FOR_EACH_FUNCTION (function, compilation->module)
        if (!LLVMIsDeclaration(function))
            set_attribute(function, "warn-stack-size", "0");
}

/* `needs` remembers the functions that have been measured. */
static size_t need_of(const struct compilation *compilation, LLVMValueRef function,
                      GHashTable *needs)
{
    size_t need = GPOINTER_TO_SIZE(g_hash_table_lookup(needs, function));
    if (need)
        return need;
    size_t deepest = LIBRARY_BYTES;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            if (*callee_name(call) && !LLVMIsDeclaration(LLVMGetCalledValue(call)))
                deepest = max_u64(deepest, need_of(compilation, LLVMGetCalledValue(call), needs));
        }
    }
    need = GPOINTER_TO_SIZE(g_hash_table_lookup(compilation->frame_sizes, name_of(function))) +
           FRAME_SLACK + deepest;
    g_hash_table_insert(needs, function, GSIZE_TO_POINTER(need));
    return need;
}

static char *find_section(LLVMContextRef context, LLVMMemoryBufferRef object, const char *name)
{
    LLVMBinaryRef binary = LLVMCreateBinary(object, context, NULL);
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
    const char *contents = NULL;
    for (; !LLVMObjectFileIsSectionIteratorAtEnd(binary, section); LLVMMoveToNextSection(section))
        if (g_strcmp0(LLVMGetSectionName(section), name) == 0)
            contents = LLVMGetSectionContents(section);
    LLVMDisposeSectionIterator(section);
    LLVMDisposeBinary(binary);
    return (char *)contents;
}

bool store_stack_needs(struct compilation *compilation, LLVMMemoryBufferRef object)
{
    char *table = find_section(compilation->context, object, KERNELS_SECTION);
    g_autoptr(GHashTable) needs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        if (!table)
            return build_error(NULL, "the generated code has no table of kernels");
        const struct kernel *kernel = &compilation->kernels[i];
        uint64_t need =
            need_of(compilation, kernel->entry, needs) + (kernel->info.prints ? PRINTF_BYTES : 0);
        memcpy(table + i * sizeof(struct compiled_kernel) +
                   offsetof(struct compiled_kernel, info.stack_bytes),
               &need, sizeof need);
    }
    return true;
}
