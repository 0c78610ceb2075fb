/* OpenCL C has some ten thousand builtin overloads, which differ in width, type and address space.
 * Rather than keep them all, we write the body of each one that a program calls. */
#pragma once

#include "runtime/compiler/builtins/library.h"
#include "runtime/compiler/builtins/signature.h"

/* A declared builtin, with a builder at the start of its new body. */
struct overload {
    struct library *library;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    struct signature signature;
    LLVMValueRef arguments[SIGNATURE_MAX_PARAMETERS];
    LLVMTypeRef result_type;
    LLVMValueRef result; /* for the writer to set, unless the type is void */
};

/* Each writes the bodies of one family, and returns false for a builtin of another. */
typedef bool overload_writer(struct overload *overload);
overload_writer write_conversion, write_load_or_store, write_async_copy, write_atomic,
    write_collective, write_block_access, write_selection, write_image_access, write_half_function,
    write_elementwise;

/* Applies the library's scalar function whose name is `prefix` and the builtin's to each lane.
 * Returns NULL if there is none. */
LLVMValueRef build_elementwise(struct overload *overload, const char *prefix);

/* Whether the builtin has this name and this many parameters. */
bool overload_is(const struct overload *overload, const char *name, unsigned parameters);

/* Moves `text` past `prefix`, if it starts with that. */
bool skip_prefix(const char **text, const char *prefix);

/* These take a scalar as a vector of one lane. */
LLVMTypeRef with_lanes(LLVMTypeRef element, unsigned lanes);
bool is_real(LLVMTypeRef type);
bool is_half(LLVMTypeRef type);
LLVMTypeRef float_like(LLVMTypeRef shape);
/* The integer type with the lanes of `shape` and this many bits in each. */
LLVMTypeRef integer_like(LLVMTypeRef shape, unsigned bits);

/* A scalar stands for every lane. */
LLVMValueRef build_get_lane(LLVMBuilderRef builder, LLVMValueRef value, unsigned lane);
LLVMValueRef build_set_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned lane,
                            LLVMValueRef element);

LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments);

LLVMTypeRef result_type_of(LLVMValueRef function);

/* The scalar type for a letter of a mangled name, or NULL. A half is an i16. */
LLVMTypeRef type_of_letter(LLVMContextRef context, char element);
