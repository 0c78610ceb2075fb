/* A kernel's code for one work-item, and the passes that turn it into an entry, in their order. */
#pragma once

#include "runtime/compiler/compilation.h"
#include "runtime/compiler/vectorise/analysis.h"

/* The parameters of a body and of its regions. Those that take three places have one for each
 * dimension, and the kernel's own arguments follow the last. */
enum parameter {
    PARAMETER_LAUNCH,
    PARAMETER_LOCAL_MEMORY,
    PARAMETER_PRIVATE_MEMORY,
    PARAMETER_TALLIES,
    PARAMETER_SHARED_IN,  /* values that the whole group kept at the last barrier */
    PARAMETER_SHARED_OUT, /* those for the next, after the number of the region that follows it */
    PARAMETER_SLOT,       /* the work-item's column of private memory */
    PARAMETER_SLOT_COUNT,
    PARAMETER_DIMENSIONS,
    PARAMETER_LOCAL_ID,
    PARAMETER_GLOBAL_ID = PARAMETER_LOCAL_ID + 3,
    PARAMETER_GROUP_ID = PARAMETER_GLOBAL_ID + 3,
    PARAMETER_LOCAL_SIZE = PARAMETER_GROUP_ID + 3,
    PARAMETER_ENQUEUED_SIZE = PARAMETER_LOCAL_SIZE + 3,
    PARAMETER_GLOBAL_SIZE = PARAMETER_ENQUEUED_SIZE + 3,
    PARAMETER_GLOBAL_OFFSET = PARAMETER_GLOBAL_SIZE + 3,
    PARAMETER_GROUP_COUNT = PARAMETER_GLOBAL_OFFSET + 3,
    /* The global id as an int, lest LLVM turn its conversions into shifts and masks. */
    PARAMETER_SHORT_GLOBAL_ID = PARAMETER_GROUP_COUNT + 3,
    PARAMETER_FIRST_ARGUMENT = PARAMETER_SHORT_GLOBAL_ID + 3,
};

/* The code from the kernel's start, or a barrier, to the next barriers. */
struct region {
    LLVMValueRef function; /* it has the body's parameters */
    GArray *followers;     /* the numbers of the regions that may come next */
    struct flow *flow;
    LLVMValueRef stretching; /* NULL, or a plain copy of it for rows too short to fill a vector */
    struct tile wide; /* runs without a mask, and on guesses; its width is 0 if there is none */
    unsigned narrow_width; /* of the row that runs all that is left; 1 when scalar */
};

/* In rows up to this long, a region with a stretching copy runs that. */
enum { LONGEST_SCALAR_ROW = 8 };

enum { MAX_TALLIES = 4, TALLY_BYTES = 16 * 1024 };

/* See tallies.c. */
struct tally {
    unsigned argument;
    LLVMTypeRef type;
};

struct body {
    struct compilation *compilation;
    struct kernel *kernel;
    LLVMValueRef function;
    LLVMMetadataRef subprogram;
    bool vectorises;
    bool merges_rows; /* of groups, as well as the groups in a row */
    bool has_outlined_loops;
    bool has_scalar_loops; /* in a region that suits no tile, where LLVM may vectorise them instead
                            */
    struct region *regions;
    unsigned region_count;
    uint64_t shared_bytes;
    struct tally tallies[MAX_TALLIES];
    unsigned tally_count;
    GString *remarks;
};

#define BARRIER_NAME "clscope.barrier"

/* Makes division by zero, and of the lowest number by -1, give some value. It must precede every
 * optimisation. */
void guard_divisions(LLVMValueRef function);

/* Lets `volatile int index = ...` live in a register. */
void release_volatile_indices(LLVMValueRef function);
/* Lets volatile accesses to local and private memory be vectorised, once they are no longer at risk
 * of being removed. */
void release_unshared_accesses(LLVMValueRef function);

/* Finds the only fault that these passes can find in a program. */
bool check_recursion(struct compilation *compilation);

/* Inlines all but printf's packers, and puts variables in registers. */
bool inline_functions(struct compilation *compilation);

/* Moves the kernel's code to body->function, where the work-item functions are parameters. */
void body_create(struct body *body);
/* A new function with the body's parameters. */
LLVMValueRef body_add_function(const struct body *body, const char *name);

/* Moves __local variables to the launch's local memory. */
void place_local_variables(struct body *body);

/* Tells LLVM if the launch's buffers are known not to overlap. */
void separate_buffers(struct body *body);
/* Whether the kernel would gain from knowing that. */
bool fears_overlap(const struct body *body);
/* Turns atomic sums in global memory into a worker's own, where that cannot be seen. */
bool can_tally(const struct body *body);
void keep_tallies(struct body *body);

/* Turns compare-and-exchange loops into calls, to be inlined again. Tells whether there were any.
 */
bool outline_retry_loops(const struct body *body);

/* Rewrites shifts and masks in a form whose strides can be followed. */
void unfold_shifts(LLVMValueRef function);

/* Whether explicit vectors are better taken apart than kept whole. */
bool prefers_components(const struct body *body);
/* Sets the kernel's vector_dimension and merges_groups. */
void choose_dimension(struct body *body);

/* Moves what is left on the stack to the launch's private memory. */
void place_private_variables(struct body *body);
/* Takes room in every work-item's private memory, and gives its place. */
uint64_t reserve_private(struct body *body, uint64_t size, uint64_t alignment);
/* The address of a work-item's own `size` bytes at such a place. */
LLVMValueRef build_private_address(LLVMBuilderRef builder, uint64_t place, uint64_t size);

/* Fills body->regions. Values that outlive a barrier are kept in private or shared memory. */
void split_at_barriers(struct body *body);

/* Sets aside copies of regions for LLVM's loop vectoriser, and marks the loops that gain from
 * loop-unroll. Tells whether any are marked. */
bool prepare_loops(struct body *body);
/* Chooses each region's tiles, and sets the kernel's lanes and rows. */
void choose_tiles(struct body *body);

/* Makes the kernel's entry, which loops over groups, regions and work-items. */
void build_entry(struct body *body);

/* Suits the entry's accesses to the memory that they go to. */
void relax_accesses(LLVMValueRef entry);

/* Finds which of a function's values are the same for the whole group. */
struct analysis *analyse_group(const struct flow *flow);
/* Finds how they differ within a tile whose lanes run along `dimension`. */
struct analysis *analyse_tile(const struct body *body, const struct flow *flow, unsigned dimension,
                              struct tile tile, bool speculate);

/* A parameter of the body or region that is being built. */
static inline LLVMValueRef parameter_at(LLVMBuilderRef builder, unsigned parameter)
{
    return LLVMGetParam(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)), parameter);
}

/* The size of every group, or 0 if that is not known yet. */
static inline uint32_t known_local_size(const struct body *body, unsigned dimension)
{
    const struct kernel_info *info = &body->kernel->info;
    return info->uniform_groups ? info->required_local_size[dimension] : 0;
}

static inline bool uses_parameter(LLVMValueRef function, unsigned parameter)
{
    return LLVMGetFirstUse(LLVMGetParam(function, parameter)) != NULL;
}

static inline bool uses_dimension(LLVMValueRef function, unsigned dimension)
{
    return uses_parameter(function, PARAMETER_LOCAL_ID + dimension) ||
           uses_parameter(function, PARAMETER_GLOBAL_ID + dimension) ||
           uses_parameter(function, PARAMETER_SHORT_GLOBAL_ID + dimension);
}
