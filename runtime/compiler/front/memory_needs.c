/* Sums the local and private memory that each kernel declares, itself or in what it calls. */
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"

/* What one function declares. */
struct needs {
    GPtrArray *callees;
    uint64_t local_bytes, private_bytes;
};

static void needs_free(void *data)
{
    struct needs *needs = data;
    g_ptr_array_unref(needs->callees);
    g_free(needs);
}

static struct needs *find_needs(LLVMValueRef function)
{
    struct needs *needs = g_new0(struct needs, 1);
    needs->callees = g_ptr_array_new();
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (LLVMIsACallInst(instruction))
                g_ptr_array_add(needs->callees, LLVMGetCalledValue(instruction));
            if (!LLVMIsAAllocaInst(instruction))
                continue;
            /* Other variables end up in registers. */
            LLVMTypeRef type = LLVMGetAllocatedType(instruction);
            LLVMTypeKind kind = LLVMGetTypeKind(type);
            if (kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind)
                needs->private_bytes += LLVMABISizeOfType(layout_of(function), type);
        }
    }
    return needs;
}

/* Only the kernel that declares a __local variable can name it. NULL if it does not. */
static LLVMValueRef function_using(LLVMValueRef constant)
{
    FOR_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            return function_of(user);
        LLVMValueRef function = LLVMIsAGlobalValue(user) ? NULL : function_using(user);
        if (function)
            return function;
    }
    return NULL;
}

static void add_local_variables(LLVMModuleRef module, GHashTable *all_needs)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
         global = LLVMGetNextGlobal(global)) {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != LOCAL_ADDRESS_SPACE)
            continue;
        struct needs *needs = g_hash_table_lookup(all_needs, function_using(global));
        if (needs)
            needs->local_bytes +=
                LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global));
    }
}

static void add_needs(LLVMValueRef function, GHashTable *all_needs, GHashTable *seen,
                      struct kernel_info *info)
{
    const struct needs *needs = g_hash_table_lookup(all_needs, function);
    if (!needs || !g_hash_table_add(seen, function))
        return;
    info->local_bytes += needs->local_bytes;
    info->private_bytes += needs->private_bytes;
    FOR_EACH (LLVMValueRef, callee, needs->callees)
        add_needs(callee, all_needs, seen, info);
}

void measure_memory_needs(struct compilation *compilation)
{
    g_autoptr(GHashTable) all_needs = g_hash_table_new_full(NULL, NULL, NULL, needs_free);
    FOR_EACH_FUNCTION (function, compilation->module)
        g_hash_table_insert(all_needs, function, find_needs(function));
    add_local_variables(compilation->module, all_needs);
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        struct kernel *kernel = &compilation->kernels[i];
        add_needs(kernel->function, all_needs, seen, &kernel->info);
    }
}
