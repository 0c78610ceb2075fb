#include "runtime/compiler/core/compilation.h"

#include "runtime/compiler/ir/ir.h"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdarg.h>
#include <stdio.h>

bool build_error(LLVMValueRef instruction, const char *format, ...)
{
    if (instruction && LLVMGetDebugLocLine(instruction)) {
        unsigned length;
        const char *file = LLVMGetDebugLocFilename(instruction, &length);
        fprintf(stderr, "%.*s:%u:%u: ", (int)length, file, LLVMGetDebugLocLine(instruction),
                LLVMGetDebugLocColumn(instruction));
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "error: %s\n", text);
    return false;
}

bool run_llvm_passes(struct compilation *compilation, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(compilation->module, passes, compilation->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return !compilation->failed;
    char *text = LLVMGetErrorMessage(error);
    build_error(NULL, "%s", text);
    LLVMDisposeErrorMessage(text);
    return false;
}

/* LLVM's passes leave out the functions that are marked optnone. */
bool run_llvm_passes_on(struct compilation *compilation, const GPtrArray *functions,
                        const char *passes)
{
    if (!functions->len)
        return true;
    FOR_EACH_FUNCTION (function, compilation->module)
        if (!LLVMIsDeclaration(function))
            add_attribute(function, LLVMAttributeFunctionIndex, "optnone", 0);
    FOR_EACH (LLVMValueRef, function, functions)
        remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    bool ran = run_llvm_passes(compilation, passes);
    FOR_EACH_FUNCTION (function, compilation->module)
        remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    return ran;
}

void *keep(struct compilation *compilation, void *memory)
{
    g_ptr_array_add(compilation->kept, memory);
    return memory;
}

LLVMValueRef add_constant(struct compilation *compilation, LLVMValueRef value)
{
    LLVMValueRef global = LLVMAddGlobal(compilation->module, LLVMTypeOf(value), "");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, sizeof(void *));
    return global;
}
