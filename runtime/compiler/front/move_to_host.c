/* Turns clang's spir64 output into a module for the host. */
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"

#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <string.h>

/* Images, samplers and events have types such as target("spirv.Sampler"), which no CPU back end
 * takes. LLVM-C cannot change a value's type, so this is done on the text. The pattern cannot lie
 * inside a string, where quotes are escaped. */
static GString *replace_opaque_types(const char *text)
{
    GString *replaced = g_string_sized_new(strlen(text));
    for (const char *type, *end;
         (type = strstr(text, "target(\"spirv.")) && (end = strchr(type, ')')); text = end + 1) {
        g_string_append_len(replaced, text, type - text);
        g_string_append(replaced, "ptr");
    }
    return g_string_append(replaced, text);
}

static void use_c_convention(LLVMValueRef function)
{
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMCCallConv);
}

LLVMModuleRef move_to_host(struct compilation *compilation, const char *text)
{
    g_autoptr(GString) replaced = replace_opaque_types(text ? text : "");
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(replaced->str, replaced->len, "program", true);
    LLVMModuleRef module;
    char *error = NULL;
    if (LLVMParseIRInContext(compilation->context, buffer, &module, &error)) {
        build_error(NULL, "%s gave what LLVM " LLVM_RELEASE " cannot read: %s", clang_path(),
                    error);
        LLVMDisposeMessage(error);
        return NULL;
    }

    char *triple = LLVMGetTargetMachineTriple(compilation->machine);
    LLVMSetTarget(module, triple);
    LLVMDisposeMessage(triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(compilation->machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);

    FOR_EACH_FUNCTION (function, module) {
        use_c_convention(function);
        /* C99 wants a second, external definition of an inline function. Kernels never have one. */
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    return module;
}
