/* Reading the metadata and attributes that clang leaves. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* The node of this kind on a function, as a value, or NULL. */
LLVMValueRef metadata_find(LLVMValueRef function, const char *kind);

/* A copy of a node's string operand, to be freed with g_free. */
char *metadata_text(LLVMValueRef node, unsigned index);
unsigned metadata_number(LLVMValueRef node, unsigned index);

/* Whether a function has the string attribute `name`="`expected`". */
bool attribute_is(LLVMValueRef function, const char *name, const char *expected);
void set_attribute(LLVMValueRef function, const char *name, const char *value);
