#include "runtime/compiler/ir/ir.h"

#include <string.h>

const char *name_of(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

unsigned parameter_index(LLVMValueRef parameter)
{
    unsigned index = 0;
    while (LLVMGetParam(LLVMGetParamParent(parameter), index) != parameter)
        index++;
    return index;
}

LLVMTargetDataRef layout_of(LLVMValueRef function)
{
    return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

LLVMBuilder *builder_for(LLVMValueRef value)
{
    return LLVMCreateBuilderInContext(context_of(value));
}

GPtrArray *instructions_of(LLVMValueRef function)
{
    GPtrArray *instructions = g_ptr_array_new();
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            g_ptr_array_add(instructions, instruction);
    return instructions;
}

GPtrArray *users_of(LLVMValueRef value)
{
    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_USE (use, value)
        if (g_hash_table_add(seen, LLVMGetUser(use)))
            g_ptr_array_add(users, LLVMGetUser(use));
    return users;
}

bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

bool is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

LLVMTypeRef element_type(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

unsigned element_count(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

unsigned element_bits(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(element_type(type))) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(element_type(type));
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind:
        return 64;
    default:
        return 0;
    }
}

LLVMValueRef constant_splat(LLVMValueRef element, unsigned count)
{
    g_autofree LLVMValueRef *elements = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        elements[i] = element;
    return LLVMConstVector(elements, count);
}

LLVMValueRef integer_of(LLVMTypeRef type, int64_t value)
{
    LLVMValueRef element = LLVMConstInt(element_type(type), (uint64_t)value, true);
    return is_vector(type) ? constant_splat(element, element_count(type)) : element;
}

bool constant_value(LLVMValueRef value, int64_t *result)
{
    if (!LLVMIsAConstantInt(value) || element_bits(LLVMTypeOf(value)) > 64)
        return false;
    *result = LLVMConstIntGetSExtValue(value);
    return true;
}

const char *callee_name(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction))
               ? name_of(LLVMGetCalledValue(instruction))
               : "";
}

bool calls_intrinsic(LLVMValueRef instruction, const char *name)
{
    const char *callee = callee_name(instruction);
    if (!g_str_has_prefix(callee, "llvm."))
        return false;
    callee += strlen("llvm.");
    size_t length = strlen(name);
    return strncmp(callee, name, length) == 0 && (callee[length] == '.' || !callee[length]);
}

LLVMValueRef accessed_address(LLVMValueRef access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

LLVMTypeRef accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

bool is_plain_access(LLVMValueRef instruction)
{
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
           !LLVMGetVolatile(instruction) &&
           LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

bool is_ordered_access(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        return !is_plain_access(instruction);
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

LLVMOpcode extension_opcode(LLVMValueRef cast)
{
    return LLVMIsAZExtInst(cast) && LLVMGetNNeg(cast) ? LLVMSExt : LLVMGetInstructionOpcode(cast);
}

void copy_fast_math(LLVMValueRef from, LLVMValueRef to)
{
    if (LLVMIsAInstruction(to) && LLVMCanValueUseFastMathFlags(from) &&
        LLVMCanValueUseFastMathFlags(to))
        LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
}

static unsigned metadata_kind(LLVMValueRef instruction, const char *name)
{
    return LLVMGetMDKindIDInContext(context_of(instruction), name, (unsigned)strlen(name));
}

void set_metadata(LLVMValueRef instruction, const char *kind, LLVMMetadataRef node)
{
    LLVMSetMetadata(instruction, metadata_kind(instruction, kind),
                    node ? LLVMMetadataAsValue(context_of(instruction), node) : NULL);
}

LLVMValueRef get_metadata(LLVMValueRef instruction, const char *kind)
{
    return LLVMGetMetadata(instruction, metadata_kind(instruction, kind));
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                   uint64_t value)
{
    LLVMAddAttributeAtIndex(
        function, index,
        LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), value));
}

void remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    if (LLVMIsACallInst(function))
        LLVMRemoveCallSiteEnumAttribute(function, index, attribute_kind(name));
    else
        LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(name));
}

LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMIsACallInst(function)
               ? LLVMGetCallSiteEnumAttribute(function, index, attribute_kind(name))
               : LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}
