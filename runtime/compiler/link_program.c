/* Joins separately compiled units, and closes the result against further linking. */
#include "runtime/compiler/steps.h"
#include "runtime/compiler/work_group/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

bool link_inputs(struct compilation *compilation, const struct bundle *request)
{
    for (struct record input = {0}; bundle_next(request, RECORD_BITCODE, &input);) {
        LLVMMemoryBufferRef buffer =
            LLVMCreateMemoryBufferWithMemoryRange(input.data, input.size, "input", false);
        LLVMModuleRef module;
        bool failed = LLVMParseBitcodeInContext2(compilation->context, buffer, &module);
        LLVMDisposeMemoryBuffer(buffer);
        if (failed)
            return false;
        if (!compilation->module)
            compilation->module = module;
        else if (LLVMLinkModules2(compilation->module, module))
            return false;
    }
    return compilation->module || build_error(NULL, "there is nothing to link");
}

/* A function that the user called memcpy or fmaf must not catch the code generator's calls. */
static void rename_apart(LLVMValueRef global)
{
    if (g_str_has_prefix(name_of(global), "_Z") || strchr(name_of(global), '.'))
        return;
    g_autofree char *name = g_strconcat(name_of(global), ".cl", NULL);
    LLVMSetValueName2(global, name, strlen(name));
}

static void make_internal(LLVMValueRef global)
{
    if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAppendingLinkage)
        return;
    rename_apart(global);
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* Returns false after logging the place of a use, if the declaration has one. */
static bool check_unused(LLVMValueRef global, const char *what)
{
    LLVMUseRef use = LLVMGetFirstUse(global);
    if (!LLVMIsDeclaration(global) || !use)
        return true;
    /* An overloaded function's name follows _Z and its length. */
    const char *name = name_of(global);
    char *end = NULL;
    size_t length = g_str_has_prefix(name, "_Z") ? g_ascii_strtoull(name + 2, &end, 10) : 0;
    g_autofree char *plain = length ? g_strndup(end, length) : g_strdup(name);
    return build_error(LLVMIsAInstruction(LLVMGetUser(use)), "%s '%s' is used but not defined",
                       what, plain);
}

static bool may_be_builtin(LLVMValueRef function)
{
    const char *name = name_of(function);
    return LLVMGetIntrinsicID(function) || g_str_has_prefix(name, "_Z") ||
           g_str_equal(name, "printf") || g_str_equal(name, "__translate_sampler_initializer");
}

bool close_program(struct compilation *compilation)
{
    FOR_EACH_FUNCTION (function, compilation->module)
        make_internal(function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(compilation->module); global;
         global = LLVMGetNextGlobal(global))
        make_internal(global);
    for (size_t i = 0; i < compilation->kernel_count; i++)
        LLVMSetLinkage(compilation->kernels[i].function, LLVMExternalLinkage);
    if (!run_passes(compilation, "globaldce"))
        return false;

    bool defined = true;
    FOR_EACH_FUNCTION (function, compilation->module)
        defined &= may_be_builtin(function) || check_unused(function, "function");
    for (LLVMValueRef global = LLVMGetFirstGlobal(compilation->module); global;
         global = LLVMGetNextGlobal(global))
        defined &= check_unused(global, "variable");
    return defined;
}

static bool check_no_assembly(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            size_t length = 0;
            if (LLVMIsACallInst(call) && LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
                LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
            if (length)
                return build_error(call, "inline assembly is not supported");
        }
    }
    return true;
}

static bool is_for_work_group_passes(const char *name)
{
    static const char *const parts[] = {"get_global_",  "get_local_",     "get_enqueued_",
                                        "get_group_id", "get_num_groups", "get_work_dim",
                                        "barrier"};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

bool check_calls(struct compilation *compilation)
{
    bool sound = true;
    FOR_EACH_FUNCTION (function, compilation->module) {
        const char *name = name_of(function);
        if (g_str_has_prefix(name, "_Z") && !is_for_work_group_passes(name))
            sound &= check_unused(function, "function");
        sound &= check_no_assembly(function);
    }
    return sound;
}
