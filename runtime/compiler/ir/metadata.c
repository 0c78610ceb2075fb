#include "runtime/compiler/ir/metadata.h"

#include <glib.h>
#include <string.h>

LLVMValueRef metadata_find(LLVMValueRef function, const char *kind)
{
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    unsigned wanted = LLVMGetMDKindIDInContext(context, kind, strlen(kind));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    LLVMValueRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

char *metadata_text(LLVMValueRef node, unsigned index)
{
    unsigned length;
    const char *text = LLVMGetMDString(LLVMGetOperand(node, index), &length);
    return g_strndup(text ? text : "", length);
}

unsigned metadata_number(LLVMValueRef node, unsigned index)
{
    return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(node, index));
}

bool attribute_is(LLVMValueRef function, const char *name, const char *expected)
{
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return length == strlen(expected) && memcmp(value, expected, length) == 0;
}

void set_attribute(LLVMValueRef function, const char *name, const char *value)
{
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}
