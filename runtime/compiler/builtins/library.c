#include "runtime/compiler/builtins/library.h"

#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/ir/metadata.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#define EMBED_BITCODE(name)                                                   \
    __asm__(".pushsection .rodata\n.balign 8\n" #name "_bitcode:\n"           \
            ".incbin \"" BITCODE_DIRECTORY "/" #name ".bc\"\n" #name          \
            "_bitcode_end:\n.popsection");                                    \
    extern const char name##_bitcode[] __attribute__((visibility("hidden"))); \
    extern const char name##_bitcode_end[] __attribute__((visibility("hidden")))

/* One source, compiled for each level of target. */
EMBED_BITCODE(baseline);
EMBED_BITCODE(fused);
EMBED_BITCODE(avx512);

static const struct bitcode {
    const char *start, *end;
} bitcodes[] = {
    [ISA_SSE4] = {baseline_bitcode, baseline_bitcode_end},
    [ISA_AVX2] = {fused_bitcode, fused_bitcode_end},
    [ISA_AVX512] = {avx512_bitcode, avx512_bitcode_end},
    [ISA_NEON] = {fused_bitcode, fused_bitcode_end},
};

/* Reads only the list of functions; the linker reads the bodies that it needs. */
static LLVMModuleRef load_module(const struct compilation *compilation)
{
    struct bitcode bitcode = bitcodes[compilation->instruction_set];
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        bitcode.start, (uintptr_t)bitcode.end - (uintptr_t)bitcode.start, "builtins", false);
    LLVMModuleRef module;
    if (LLVMGetBitcodeModuleInContext2(compilation->context, buffer, &module))
        g_error("this LLVM cannot read the builtins' bitcode");
    LLVMSetTarget(module, LLVMGetTarget(compilation->module));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(compilation->module));
    return module;
}

LLVMValueRef library_function(struct library *library, const char *symbol)
{
    if (!library->module)
        library->module = load_module(library->compilation);
    LLVMValueRef definition = LLVMGetNamedFunction(library->module, symbol);
    if (!definition || LLVMIsDeclaration(definition))
        return NULL;
    LLVMModuleRef program = library->compilation->module;
    LLVMValueRef declared = LLVMGetNamedFunction(program, symbol);
    return declared ? declared
                    : LLVMAddFunction(program, symbol, LLVMGlobalGetValueType(definition));
}

void make_builtin(LLVMValueRef function)
{
    LLVMSetLinkage(function, LLVMInternalLinkage);
    set_attribute(function, BUILTIN_ATTRIBUTE, "true");
    if (!find_attribute(function, LLVMAttributeFunctionIndex, "noinline"))
        add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

bool library_link(struct library *library)
{
    if (!library->module)
        return true;
    /* The linker copies a linkonce function only if something refers to it. */
    FOR_EACH_FUNCTION (function, library->module) {
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    }
    for (LLVMValueRef table = LLVMGetFirstGlobal(library->module); table;
         table = LLVMGetNextGlobal(table))
        LLVMSetLinkage(table, LLVMPrivateLinkage);
    LLVMModuleRef program = library->compilation->module;
    if (LLVMLinkModules2(program, g_steal_pointer(&library->module)))
        return build_error(NULL, "cannot link the builtin functions");
    FOR_EACH_FUNCTION (function, program) {
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            make_builtin(function);
    }
    return true;
}
