/* A tile's code while it is being built. */
#pragma once

#include "runtime/compiler/ir/lanes.h"
#include "runtime/compiler/vectorise/vectorise.h"

/* The forms of one value. One that is the same in all rows has a single row. */
struct forms {
    LLVMValueRef first[MAX_ROWS]; /* in each row's first lane, if its stride is constant */
    LLVMValueRef vector;          /* if its stride is not constant, or is only assumed */
    /* What wraps.c has computed for each row in one node, whose later accesses share it. */
    LLVMValueRef errors[MAX_ROWS];
    int error_node;
};

struct widening {
    const struct tile_request *request;
    const struct analysis *analysis;
    LLVMBuilderRef builder;
    struct tile tile;
    GHashTable *forms;
    LLVMValueRef mask; /* of the current node; NULL when all lanes are on */
    LLVMValueRef spare_memory;
    int node; /* that is being built */
};

/* values.c */

struct forms *forms_of(const struct widening *widening, LLVMValueRef value);
bool has_first_lanes(const struct widening *widening, LLVMValueRef value);
bool has_own_vector(const struct widening *widening, LLVMValueRef value);
/* 1 if the value is the same in all rows. */
unsigned rows_of(const struct widening *widening, LLVMValueRef value);
LLVMValueRef first_lane(const struct widening *widening, LLVMValueRef value, unsigned row);
LLVMValueRef vector_of(const struct widening *widening, LLVMValueRef value, unsigned rows);
/* The index or pointer from which `value` follows by offsets that lanes share, and perhaps by one
 * conversion of a 32-bit index, which is stored too. */
LLVMValueRef moving_part(const struct widening *widening, LLVMValueRef value,
                         LLVMValueRef *conversion);
/* One work-item's value. `lane` counts through all rows. */
LLVMValueRef lane_of(const struct widening *widening, LLVMValueRef value, unsigned lane);
/* The same, as its constant stride predicts it, even if that is only assumed. */
LLVMValueRef stepped_lane(const struct widening *widening, LLVMValueRef value, unsigned lane);
/* The current mask for an operation on all rows, or on one that stands for them all. */
LLVMValueRef mask_for(const struct widening *widening, unsigned rows);
/* The lanes of a 32-bit type in one register. */
unsigned register_lanes(const struct widening *widening);
LLVMValueRef build_any(const struct widening *widening, LLVMValueRef mask);
LLVMValueRef build_all(const struct widening *widening, LLVMValueRef mask);
/* An address that lanes which are off may read and write. */
LLVMValueRef spare_address(struct widening *widening, LLVMTypeRef pointer_type);
/* At the source line that is being built. */
void remark(const struct widening *widening, const char *kind, const char *text);

/* wraps.c */

/* Where a row's run of addresses with a constant stride starts. `mask` is the row's, or NULL. */
LLVMValueRef run_start(const struct widening *widening, LLVMValueRef address, unsigned row,
                       LLVMValueRef mask);
/* Whether the conversion would see a wrap if its operand went on by `step` from a row's first lane.
 */
LLVMValueRef build_would_wrap(const struct widening *widening, LLVMValueRef conversion,
                              unsigned row, int64_t step);

/* Each of the rest builds one instruction's work. Those that give a value give its vector, and NULL
 * for an instruction that they do not handle or that has no result. */

/* instructions.c: any but a phi or a terminator. */
void widen_instruction(struct widening *widening, LLVMValueRef instruction);
/* guess_checks.c */
void build_guess_check(struct widening *widening, LLVMValueRef instruction);
/* components.c: what takes explicit vectors apart or puts them together. */
LLVMValueRef widen_components(struct widening *widening, LLVMValueRef instruction);
/* Whether the next insertelement of a chain does this one's work. */
bool is_inner_insertion(const struct widening *widening, LLVMValueRef instruction);
/* division.c */
LLVMValueRef widen_division(struct widening *widening, LLVMValueRef instruction);
/* byte_tables.c */
LLVMValueRef look_up_bytes(const struct widening *widening, LLVMValueRef load, LLVMValueRef index);
/* memory.c */
LLVMValueRef widen_access(struct widening *widening, LLVMValueRef instruction);
/* calls.c */
LLVMValueRef widen_call(struct widening *widening, LLVMValueRef call);
/* Runs the instruction for each lane that is on, in order. */
LLVMValueRef replicate(struct widening *widening, LLVMValueRef instruction);
/* helpers.c */
LLVMValueRef call_vector_form(struct widening *widening, LLVMValueRef call);
/* collectives.c: it sets the result's forms itself. */
void widen_collective(struct widening *widening, LLVMValueRef call);
/* atomics.c */
LLVMValueRef widen_atomic(struct widening *widening, LLVMValueRef atomic);
