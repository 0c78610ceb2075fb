/* What the LLVM-C API lacks, or makes long-winded. */
#pragma once

#include "support/macros.h"

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stdint.h>

#define FOR_EACH_FUNCTION(function, module)                              \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))

#define FOR_EACH_BLOCK(block, function)                                     \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; \
         block = LLVMGetNextBasicBlock(block))

#define FOR_EACH_INSTRUCTION(instruction, block)                                 \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction; \
         instruction = LLVMGetNextInstruction(instruction))

#define FOR_EACH_PHI(phi, block)                                                 \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); \
         phi = LLVMGetNextInstruction(phi))

#define FOR_EACH_USE(use, value) \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

/* Over a GPtrArray that holds no NULL. The loop's body may append to it, but not break. */
#define FOR_EACH(type, element, array)                                                 \
    for (guint element##_index = 0; element##_index < (array)->len; element##_index++) \
        for (type element = (array)->pdata[element##_index]; element; element = NULL)

/* As g_new0, for g_autofree variables, which clang's analyser would take for leaks. */
#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))
void *new_array(size_t count, size_t size);

/* For g_autoptr. */
typedef struct LLVMOpaqueBuilder LLVMBuilder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LLVMBuilder, LLVMDisposeBuilder)

enum {
    PRIVATE_ADDRESS_SPACE,
    GLOBAL_ADDRESS_SPACE,
    CONSTANT_ADDRESS_SPACE,
    LOCAL_ADDRESS_SPACE,
    GENERIC_ADDRESS_SPACE,
};

const char *name_of(LLVMValueRef value);
LLVMContextRef context_of(LLVMValueRef value);
LLVMValueRef function_of(LLVMValueRef instruction);
unsigned parameter_index(LLVMValueRef parameter);
LLVMTargetDataRef layout_of(LLVMValueRef function);
LLVMBuilder *builder_for(LLVMValueRef value);

/* Snapshots, which stay valid while the function changes. */
GPtrArray *instructions_of(LLVMValueRef function);
GPtrArray *users_of(LLVMValueRef value);

/* The bits of one element; a pointer has 64. */
unsigned element_bits(LLVMTypeRef type);
LLVMTypeRef element_type(LLVMTypeRef type);
/* 1 for a scalar. */
unsigned element_count(LLVMTypeRef type);
bool is_vector(LLVMTypeRef type);
bool is_integer(LLVMTypeRef type);
bool is_pointer(LLVMTypeRef type);

/* A constant of an integer type, or of a vector of them. */
LLVMValueRef integer_of(LLVMTypeRef type, int64_t value);
LLVMValueRef constant_splat(LLVMValueRef element, unsigned count);
/* Whether `value` is an integer constant that fits; if so it is stored, sign-extended. */
bool constant_value(LLVMValueRef value, int64_t *result);

/* The name of the function that an instruction calls, or "". */
const char *callee_name(LLVMValueRef instruction);
/* Whether it calls llvm.NAME, in any overload. */
bool calls_intrinsic(LLVMValueRef instruction, const char *name);
/* Of a load or a store. */
LLVMValueRef accessed_address(LLVMValueRef access);
LLVMTypeRef accessed_type(LLVMValueRef access);
/* A load or store that is neither volatile nor atomic. */
bool is_plain_access(LLVMValueRef instruction);
/* Any other access to memory, but for a call. */
bool is_ordered_access(LLVMValueRef instruction);

/* Of a cast. For a zext of a value that is not negative where it matters, that is sext, which takes
 * fewer instructions and keeps a stride in lanes that are off. */
LLVMOpcode extension_opcode(LLVMValueRef cast);

/* Does nothing unless both are floating-point operations. */
void copy_fast_math(LLVMValueRef from, LLVMValueRef to);

/* A NULL node removes it. */
void set_metadata(LLVMValueRef instruction, const char *kind, LLVMMetadataRef node);
/* The node as a value, or NULL. */
LLVMValueRef get_metadata(LLVMValueRef instruction, const char *kind);

void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                   uint64_t value);
void remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);

/* These also give what is built the instruction's place in the source. */
void position_before(LLVMBuilderRef builder, LLVMValueRef instruction);
void position_after(LLVMBuilderRef builder, LLVMValueRef instruction);
/* Where the operand is needed: for a phi, at the end of the block that it comes from. */
void position_for_operand(LLVMBuilderRef builder, LLVMValueRef user, unsigned operand);

/* Replaces each use of `value` by what `make` builds just before it. */
void rebuild_at_uses(LLVMValueRef value,
                     LLVMValueRef (*make)(LLVMBuilderRef builder, LLVMValueRef value, void *data),
                     void *data);
void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement);

/* Moves all that precedes `instruction` to a new block, which falls through to the rest. */
LLVMBasicBlockRef split_block_before(LLVMValueRef instruction);
/* A new block at the end of the function that is being built. */
LLVMBasicBlockRef append_block(LLVMBuilderRef builder, const char *name);
/* A variable in the entry block of the function that is being built. */
LLVMValueRef build_variable(LLVMBuilderRef builder, LLVMTypeRef type);
LLVMValueRef build_read(LLVMBuilderRef builder, LLVMValueRef variable);

LLVMValueRef build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef build_constant_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t bytes);
/* Calls llvm.NAME, overloaded on `types`. */
LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                             unsigned type_count, LLVMValueRef *arguments, unsigned count);
/* Calls an intrinsic such as umin, whose two operands and result have one type. */
LLVMValueRef build_binary_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef left,
                                    LLVMValueRef right);

/* A copy of an integer or pointer whose origin LLVM cannot see, so that nothing which rests on it
 * is moved above this place. It costs no instruction. Any other value, or a constant, stays as it
 * is. */
LLVMValueRef build_concealed(LLVMBuilderRef builder, LLVMValueRef value);
/* Branches on a condition that mostly holds. */
void build_likely_branch(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef likely,
                         LLVMBasicBlockRef unlikely);

/* Two ways to get one result, between which a condition picks. */
struct choice {
    LLVMBasicBlockRef otherwise, after;
    LLVMValueRef results[2];
    LLVMBasicBlockRef ends[2];
};
struct choice choice_open(LLVMBuilderRef builder, LLVMValueRef condition);
void choice_end_way(LLVMBuilderRef builder, struct choice *choice, unsigned way,
                    LLVMValueRef result);
/* Ends the second way. Both results may be NULL. */
LLVMValueRef choice_close(LLVMBuilderRef builder, struct choice *choice, LLVMValueRef result);

struct loop_hint {
    const char *name;
    unsigned value;
};
/* Replaces what a loop's back edge asks of LLVM's passes. */
void set_loop_hints(LLVMValueRef branch, const struct loop_hint *hints, size_t count);

/* for (index = first; index < end; index += step), which must run at least once. */
struct counted_loop {
    LLVMValueRef index;
    LLVMValueRef end;
    uint64_t step;
};
struct counted_loop loop_open(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef end,
                              uint64_t step);
void loop_close(LLVMBuilderRef builder, const struct counted_loop *loop);

/* Copies `blocks` to the end of the function that is being built. `copies` maps values, and blocks
 * as values, to their copies; it starts with all that the blocks use from elsewhere, and a phi
 * drops what comes from other blocks. A return becomes a branch to `after`, unless that is NULL. */
void clone_blocks(LLVMBuilderRef builder, const GPtrArray *blocks, GHashTable *copies,
                  LLVMBasicBlockRef after);
/* Builds a copy of one instruction that is no phi, with the operands that `copies` maps. */
LLVMValueRef clone_instruction(LLVMBuilderRef builder, LLVMValueRef instruction,
                               GHashTable *copies);
/* Gives an empty function the code of another, whose parameters become `arguments`. The builder is
 * in its unfinished entry block. */
void clone_into(LLVMBuilderRef builder, LLVMValueRef function, const LLVMValueRef *arguments);
/* Builds the code of a function with no result in place, and goes on after it. */
void clone_function(LLVMBuilderRef builder, LLVMValueRef function, const LLVMValueRef *arguments);
