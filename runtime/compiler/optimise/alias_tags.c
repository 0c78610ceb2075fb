/* Tells LLVM which accesses cannot overlap, as tags of its type-based alias analysis. Each address
 * space is a type, and each object that is known to stand alone is a subtype. Unlike `noalias`, a
 * tag lets no access move past a barrier. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/optimise/optimise.h"

#include <string.h>

static LLVMMetadataRef make_type(LLVMContextRef context, const char *name, LLVMMetadataRef parent)
{
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, name, strlen(name)), parent,
                               LLVMValueAsMetadata(integer_of(LLVMInt64TypeInContext(context), 0))};
    return LLVMMDNodeInContext2(context, parts, parent ? 3 : 1);
}

/* NULL for an address space that may hold anything. A buffer may be passed as both global and
 * constant. */
static const char *space_name(unsigned space)
{
    return space == PRIVATE_ADDRESS_SPACE                                     ? "private"
           : space == LOCAL_ADDRESS_SPACE                                     ? "local"
           : space == GLOBAL_ADDRESS_SPACE || space == CONSTANT_ADDRESS_SPACE ? "global"
                                                                              : NULL;
}

/* A name for the object behind an address, if nothing that is written overlaps it; else NULL. */
static char *object_name(const struct body *body, LLVMValueRef address)
{
    LLVMValueRef object = underlying_pointer(address);
    while (LLVMIsAConstantExpr(object) && LLVMGetConstOpcode(object) == LLVMGetElementPtr)
        object = LLVMGetOperand(object, 0);
    if (LLVMIsAGlobalVariable(object) && *name_of(object))
        return g_strconcat("variable ", name_of(object), NULL);
    if (!LLVMIsAArgument(object) || LLVMGetParamParent(object) != body->function ||
        parameter_index(object) < PARAMETER_FIRST_ARGUMENT)
        return NULL;
    unsigned argument = parameter_index(object) - PARAMETER_FIRST_ARGUMENT;
    uint32_t kind = body->kernel->info.arguments[argument].kind;
    bool is_buffer = kind == ARGUMENT_GLOBAL || kind == ARGUMENT_CONSTANT;
    return kind == ARGUMENT_LOCAL || (is_buffer && body->kernel->distinct_buffers)
               ? g_strdup_printf("argument %u", argument)
               : NULL;
}

static void tag_access(const struct body *body, LLVMValueRef access)
{
    LLVMContextRef context = body->compilation->context;
    LLVMValueRef address = accessed_address(access);
    const char *space = space_name(LLVMGetPointerAddressSpace(LLVMTypeOf(address)));
    if (!space)
        return;
    LLVMMetadataRef type = make_type(context, space, make_type(context, "clscope", NULL));
    g_autofree char *object = object_name(body, address);
    if (object)
        type = make_type(context, object, type);
    LLVMMetadataRef tag[] = {type, type,
                             LLVMValueAsMetadata(integer_of(LLVMInt64TypeInContext(context), 0))};
    set_metadata(access, "tbaa", LLVMMDNodeInContext2(context, tag, ARRAY_LENGTH(tag)));
}

void tag_accesses(struct body *body)
{
    g_autoptr(GPtrArray) functions = body_functions(body);
    FOR_EACH (LLVMValueRef, function, functions)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (access, block)
                if (is_plain_access(access))
                    tag_access(body, access);
}
