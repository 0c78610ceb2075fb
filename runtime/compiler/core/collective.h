/* The operations in which the work-items of a sub-group or work-group take part together. All the
 * builtins of both kinds are written in terms of these. */
#pragma once

#include "runtime/compiler/ir/ir.h"

/* Each works on the work-items that reach it together. */
enum collective_kind {
    COLLECTIVE_NONE,
    COLLECTIVE_BARRIER,          /* () */
    COLLECTIVE_BALLOT,           /* (i32) gives an i64 with a bit for each value that is not 0 */
    COLLECTIVE_SHUFFLE,          /* (i32, i32 index), where the index is taken modulo the size */
    COLLECTIVE_REDUCE,           /* (value) */
    COLLECTIVE_CLUSTERED_REDUCE, /* (value, i32 cluster size) */
    COLLECTIVE_INCLUSIVE_SCAN,   /* (value) */
    COLLECTIVE_EXCLUSIVE_SCAN,   /* (value) */
};

/* How a reduction or scan joins two values. Reals use the signed forms. */
enum combiner {
    COMBINE_ADD,
    COMBINE_MUL,
    COMBINE_MIN,
    COMBINE_MAX,
    COMBINE_UNSIGNED_MIN,
    COMBINE_UNSIGNED_MAX,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
};

struct collective {
    enum collective_kind kind;
    enum combiner combiner;
    bool spans_work_group; /* only COLLECTIVE_REDUCE and the scans may */
};

/* The operands are scalars, or NULL where the kind takes none. */
LLVMValueRef build_collective(LLVMBuilderRef builder, struct collective collective,
                              LLVMValueRef value, LLVMValueRef second);

/* Of an instruction. Its kind is COLLECTIVE_NONE if it is none. */
struct collective collective_of(LLVMValueRef instruction);

static inline bool is_collective(LLVMValueRef instruction)
{
    return collective_of(instruction).kind != COLLECTIVE_NONE;
}

bool has_collectives(LLVMValueRef function);
/* Whether it has one through which a work-item may see what others have stored. */
bool has_ordering_collectives(LLVMModuleRef module);
