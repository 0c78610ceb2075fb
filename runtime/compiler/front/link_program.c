/* Joins separately compiled units, and closes the result against further linking. */
#include "runtime/compiler/builtins/address_spaces.h"
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"

#include <llvm-c/Linker.h>
#include <string.h>

static bool has_code(LLVMModuleRef module)
{
    return LLVMGetFirstFunction(module) || LLVMGetFirstGlobal(module);
}

bool link_inputs(struct compilation *compilation, const struct bundle *request, bool is_whole)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    unsigned units_with_code = 0;
    for (struct record input = {0}; bundle_next(request, RECORD_BITCODE, &input);) {
        LLVMModuleRef opened = open_module(compilation, input);
        if (!opened)
            return false;
        g_ptr_array_add(units, opened);
        units_with_code += has_code(opened);
    }
    FOR_EACH (LLVMModuleRef, unit, units) {
        LLVMModuleRef module =
            g_str_has_prefix(LLVMGetTarget(unit), "spir")
                ? move_to_host(compilation, unit, is_whole && units_with_code == 1)
                : read_bodies(compilation, unit);
        if (!module)
            return false;
        if (!compilation->module)
            compilation->module = module;
        else if (LLVMLinkModules2(compilation->module, module))
            return false;
    }
    return compilation->module || build_error(NULL, "there is nothing to link");
}

/* The program's own memcpy or fma must not catch the calls that builtins and the code generator
 * make, nor be taken for a builtin by a later pass. */
static void rename_apart(LLVMValueRef global)
{
    if (strchr(name_of(global), '.'))
        return;
    g_autofree char *name = g_strconcat(name_of(global), ".cl", NULL);
    LLVMSetValueName2(global, name, strlen(name));
}

bool hide_definition(LLVMValueRef global)
{
    if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAppendingLinkage)
        return false;
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    return true;
}

static bool keep_only_kernels(struct compilation *compilation, bool renames)
{
    FOR_EACH_FUNCTION (function, compilation->module)
        if (hide_definition(function) && renames)
            rename_apart(function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(compilation->module); global;
         global = LLVMGetNextGlobal(global))
        if (hide_definition(global) && renames)
            rename_apart(global);
    for (size_t i = 0; i < compilation->kernel_count; i++)
        LLVMSetLinkage(compilation->kernels[i].function, LLVMExternalLinkage);
    return run_llvm_passes(compilation, "globaldce");
}

bool drop_unused(struct compilation *compilation)
{
    return keep_only_kernels(compilation, false);
}

/* Returns false after logging the place of a use, if the declaration has one. */
static bool check_unused(LLVMValueRef global, const char *what)
{
    LLVMUseRef use = LLVMGetFirstUse(global);
    if (!LLVMIsDeclaration(global) || !use)
        return true;
    g_autofree char *plain = source_name(name_of(global));
    return build_error(LLVMIsAInstruction(LLVMGetUser(use)), "%s '%s' is used but not defined",
                       what, plain);
}

static bool may_be_builtin(LLVMValueRef function)
{
    const char *name = name_of(function);
    return LLVMGetIntrinsicID(function) || group_builtin_of(name) || is_space_conversion(name) ||
           g_str_has_prefix(name, "_Z") || g_str_equal(name, "printf") ||
           g_str_equal(name, "__translate_sampler_initializer");
}

bool close_program(struct compilation *compilation)
{
    if (!keep_only_kernels(compilation, true))
        return false;

    bool defined = true;
    FOR_EACH_FUNCTION (function, compilation->module)
        defined &= may_be_builtin(function) || check_unused(function, "function");
    for (LLVMValueRef global = LLVMGetFirstGlobal(compilation->module); global;
         global = LLVMGetNextGlobal(global))
        defined &= check_unused(global, "variable");
    return defined;
}

/* An empty statement with no operands, such as a compiler barrier, means the same on any device. */
static bool is_harmless_assembly(LLVMValueRef call)
{
    size_t length;
    LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    return length == 0 && LLVMGetNumOperands(call) == 1 &&
           LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind;
}

static bool check_no_assembly(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            if ((LLVMIsACallInst(call) || LLVMIsACallBrInst(call)) &&
                LLVMIsAInlineAsm(LLVMGetCalledValue(call)) && !is_harmless_assembly(call))
                return build_error(call, "inline assembly is not supported");
        }
    }
    return true;
}

bool check_calls(struct compilation *compilation)
{
    bool sound = true;
    FOR_EACH_FUNCTION (function, compilation->module) {
        const char *name = name_of(function);
        if (g_str_has_prefix(name, "_Z") && !group_builtin_of(name))
            sound &= check_unused(function, "function");
        sound &= check_no_assembly(function);
    }
    return sound;
}
