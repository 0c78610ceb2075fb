/* A collective is a call to a declaration whose name holds a digit for each field, and the type. */
#include "runtime/compiler/core/collective.h"

#include <string.h>

#define PREFIX "clscope.collective."

/* LLVM's `memory` attribute for a function that reads and writes only what the module cannot. */
enum { INACCESSIBLE_MEMORY_ONLY = 3 << 2 };

static bool orders_memory(struct collective collective)
{
    return collective.kind == COLLECTIVE_BARRIER || collective.spans_work_group;
}

static char *name_for(struct collective collective, LLVMTypeRef type)
{
    return g_strdup_printf(PREFIX "%d%d%d.%c%u", collective.kind, collective.combiner,
                           collective.spans_work_group, is_integer(type) ? 'i' : 'f',
                           element_bits(type));
}

LLVMValueRef build_collective(LLVMBuilderRef builder, struct collective collective,
                              LLVMValueRef value, LLVMValueRef second)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef operands[] = {value, second};
    LLVMTypeRef types[] = {value ? LLVMTypeOf(value) : LLVMVoidTypeInContext(context),
                           LLVMInt32TypeInContext(context)};
    unsigned count = second ? 2 : value != NULL;
    LLVMTypeRef result =
        collective.kind == COLLECTIVE_BALLOT ? LLVMInt64TypeInContext(context) : types[0];
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);

    g_autofree char *name = name_for(collective, types[0]);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function) {
        function = LLVMAddFunction(module, name, type);
        add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
        add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
        /* So LLVM keeps the calls in their places and order, but moves accesses past them. */
        if (!orders_memory(collective))
            add_attribute(function, LLVMAttributeFunctionIndex, "memory", INACCESSIBLE_MEMORY_ONLY);
    }
    return LLVMBuildCall2(builder, type, function, operands, count, "");
}

static struct collective collective_named(const char *name)
{
    if (!g_str_has_prefix(name, PREFIX))
        return (struct collective){.kind = COLLECTIVE_NONE};
    const char *digits = name + strlen(PREFIX);
    return (struct collective){digits[0] - '0', digits[1] - '0', digits[2] == '1'};
}

struct collective collective_of(LLVMValueRef instruction)
{
    return collective_named(callee_name(instruction));
}

bool has_collectives(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (is_collective(instruction))
                return true;
    return false;
}

bool has_ordering_collectives(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module)
        if (orders_memory(collective_named(name_of(function))))
            return true;
    return false;
}
