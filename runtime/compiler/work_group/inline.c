#include "runtime/compiler/work_group/body.h"

#include <string.h>

struct call_walk {
    GHashTable *running, *done;
};

static bool is_barrier(LLVMValueRef function)
{
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    return g_str_has_prefix(name, "_Z7barrier") || g_str_has_prefix(name, "_Z18work_group_barrier");
}

/* Gives all barriers one name, and tells whether there are any. */
static bool unify_barriers(struct compilation *compilation)
{
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(compilation->context), NULL, 0, false);
    LLVMValueRef barrier = LLVMAddFunction(compilation->module, BARRIER_NAME, type);
    add_attribute(barrier, LLVMAttributeFunctionIndex, "convergent", 0);
    add_attribute(barrier, LLVMAttributeFunctionIndex, "nounwind", 0);

    g_autoptr(LLVMBuilder) builder = builder_for(barrier);
    FOR_EACH_FUNCTION (function, compilation->module) {
        if (!is_barrier(function))
            continue;
        g_autoptr(GPtrArray) calls = users_of(function);
        FOR_EACH (LLVMValueRef, call, calls) {
            position_before(builder, call);
            LLVMBuildCall2(builder, type, barrier, NULL, 0, "");
            LLVMInstructionEraseFromParent(call);
        }
    }
    return LLVMGetFirstUse(barrier) != NULL;
}

/* The builtins' rare, slow paths. The user's functions, which have debug information, are inlined
 * whatever they ask, because they may hold barriers and work-item functions. */
static bool stays_apart(LLVMValueRef function)
{
    return !LLVMGetSubprogram(function) &&
           find_attribute(function, LLVMAttributeFunctionIndex, "noinline");
}

static bool prepare_function(LLVMValueRef function, struct call_walk *walk)
{
    if (LLVMIsDeclaration(function) || g_hash_table_contains(walk->done, function))
        return true;
    g_hash_table_add(walk->running, function);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            if (!*callee_name(call))
                continue;
            LLVMValueRef callee = LLVMGetCalledValue(call);
            if (g_hash_table_contains(walk->running, callee))
                return build_error(call, "'%.*s' is recursive, which OpenCL C does not allow",
                                   (int)strcspn(callee_name(call), "."), callee_name(call));
            if (!stays_apart(callee))
                remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
            if (!prepare_function(callee, walk))
                return false;
        }
    }
    g_hash_table_remove(walk->running, function);
    g_hash_table_add(walk->done, function);

    if (stays_apart(function))
        return true;
    remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    guard_divisions(function);
    return true;
}

bool inline_functions(struct compilation *compilation)
{
    bool has_barriers = unify_barriers(compilation);
    FOR_EACH_FUNCTION (function, compilation->module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        /* Other work-items write through a restrict pointer while this one waits. */
        for (unsigned i = 0; has_barriers && i < LLVMCountParams(function); i++)
            remove_attribute(function, i + 1, "noalias");
    }

    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        LLVMValueRef kernel = compilation->kernels[i].function;
        LLVMSetLinkage(kernel, LLVMExternalLinkage);
        if (!prepare_function(kernel, &(struct call_walk){running, done}))
            return false;
    }
    return run_passes(compilation, "globaldce,function(sroa,instsimplify,simplifycfg),"
                                   "always-inline,function(sroa)");
}
