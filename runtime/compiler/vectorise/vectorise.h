/* Builds code that runs a function of one work-item for a whole tile of them. */
#pragma once

#include "runtime/compiler/compilation.h"
#include "runtime/compiler/vectorise/analysis.h"

/* An access in a loop through which work-items may wait for each other, or NULL. */
LLVMValueRef find_wait(const struct flow *flow);
/* Why the function must run one work-item at a time, or NULL; `culprit` then gets the instruction.
 */
const char *vectorise_obstacle(const struct flow *flow, LLVMValueRef *culprit);

/* Joins loads, and stores, of neighbouring elements into those of one vector, where work-items are
 * too far apart for each to be consecutive, and splits loads that overlap their
 * neighbours'. The analysis is stale if it returns true. */
bool regroup_accesses(const struct analysis *analysis);

/* Whether an access in a loop of one block moves on to the next element in each iteration. */
bool walks_on(LLVMValueRef access);

/* Asks LLVM to unroll the loops in which each work-item walks along a row of its own, so that their
 * loads can be joined. Tells whether there are any. */
bool mark_row_walks(const struct analysis *analysis);

struct tile_request {
    struct compilation *compilation;
    const struct analysis *analysis;
    LLVMBuilderRef builder;
    /* For each row, the arguments of its first lane, one row after another. */
    const LLVMValueRef *arguments;
    LLVMValueRef mask;       /* NULL when all lanes are on; else at least one is */
    LLVMBasicBlockRef retry; /* where a failed guess leads */
    GString *remarks;        /* may be NULL */
    /* NULL, or maps stores to the condition on which they bypass the caches. */
    GHashTable *streaming;
};

/* Builds the code in place, and goes on after it. */
void build_tile(const struct tile_request *request);

/* Adds a line in the form of kernel_info.remarks, unless it is there. */
void add_remark(GString *remarks, const char *kind, LLVMMetadataRef location, const char *text);
/* Adds `strided` or `indexed` for a load or store, if either holds. `remarks` may be NULL. */
void remark_on_pattern(GString *remarks, const struct analysis *analysis, LLVMValueRef access);
