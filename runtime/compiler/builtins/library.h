/* The builtins that are written in OpenCL C, in library/, or taken from libclc. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/ir/ir.h"

/* Starts zeroed but for `compilation`. Nothing is read until a function is asked for. */
struct library {
    struct compilation *compilation;
    LLVMModuleRef module;
};

/* Declares one of the library's functions in the program, or returns NULL if it has none such. */
LLVMValueRef library_function(struct library *library, const char *symbol);

/* Copies the declared functions into the program, with all that they call, and frees the rest. */
bool library_link(struct library *library);

/* Makes a defined function private to the program, and has it inlined unless it is `noinline`. */
void make_builtin(LLVMValueRef function);
