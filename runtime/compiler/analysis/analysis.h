/* How a function's values and branches differ between the work-items that run at once. These form
 * a tile: `rows` rows of `width` lanes. */
#pragma once

#include "runtime/compiler/core/body.h"

enum axis { AXIS_LANE, AXIS_ROW, AXIS_COUNT };

/* From one work-item to the next along an axis. A pointer's step is in bytes. */
struct stride {
    enum {
        STRIDE_UNSET,
        STRIDE_CONSTANT,
        STRIDE_LIKELY, /* worth a test at run time */
        STRIDE_ANY,
    } kind;
    int64_t step;
    /* The step is certain only in the low 32 bits, because one 32-bit index that was widened may
     * wrap within the tile. That suffices for addresses within a small object. */
    bool assumed;
};

struct shape {
    struct stride along[AXIS_COUNT];
};

/* What an operation on a strided value gives in most tiles; see speculation.c. */
enum guess { GUESS_NONE, GUESS_UNIFORM, GUESS_STRIDED, GUESS_REVERSED };

struct value_facts {
    struct shape shape;
    enum guess guess; /* if the shape rests on one */
    bool is_proven;   /* the guess needs no check */
    bool steers;      /* it leads to an address or a branch */
};

struct node_facts {
    bool diverges;      /* its branch goes both ways in one tile */
    bool joins;         /* lanes arrive by different edges, or in different iterations */
    bool loop_diverges; /* for a header: lanes leave in different iterations */
    bool after_effects; /* the tile may have changed memory, so it cannot start again */
    /* How masked code runs; see linearise.c. */
    int mask_owner; /* the first node that has the same lanes on */
    int next[2];    /* where each edge really leads */
    int skip;       /* where to go when no lane is on, or NO_NODE if one always is */
};

struct analysis_request {
    const struct flow *flow;
    struct tile tile;
    const struct shape *parameters;
    bool speculate;
    LLVMValueRef aligned_id; /* a parameter whose first lane is a multiple of the width, or NULL */
    LLVMValueRef scratch_memory; /* stores through it are harmless to a tile that starts again */
    const bool *loads_differ;    /* NULL, or the nodes in which they do so even from one address */
    bool small_objects;          /* see objects_are_small */
    bool in_lockstep;            /* a collective works on one row of the tile */
    bool permutes_bytes;         /* as in struct compilation */
};

struct analysis {
    const struct flow *flow;
    struct tile tile;
    LLVMValueRef aligned_id;
    const bool *loads_differ; /* only while it is being created */
    bool small_objects, in_lockstep, permutes_bytes;
    GHashTable *values;
    struct node_facts *nodes;
    bool speculates;
};

struct analysis *analysis_create(const struct analysis_request *request);
void analysis_destroy(struct analysis *analysis);
typedef struct analysis Analysis;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_destroy)

/* NULL for a constant. */
struct value_facts *facts_of(const struct analysis *analysis, LLVMValueRef value);
struct shape shape_of(const struct analysis *analysis, LLVMValueRef value);

static inline struct stride constant_stride(int64_t step)
{
    return (struct stride){STRIDE_CONSTANT, step, false};
}

static inline bool has_step(struct stride stride, int64_t step)
{
    return stride.kind == STRIDE_CONSTANT && stride.step == step;
}

static inline bool is_uniform(const struct analysis *analysis, LLVMValueRef value)
{
    struct shape shape = shape_of(analysis, value);
    return has_step(shape.along[AXIS_LANE], 0) && has_step(shape.along[AXIS_ROW], 0);
}

/* Whether every work-item must run the instruction for itself, whatever its operands. */
bool is_per_item(LLVMValueRef instruction);
/* Hints such as llvm.assume, which vector code drops. */
bool is_hint(LLVMValueRef instruction);
/* The argument or variable that an address is an offset from, or NULL if it has no single one. */
LLVMValueRef underlying_pointer(LLVMValueRef address);

/* Finds which of a function's values are the same for the whole group. */
struct analysis *analyse_group(const struct flow *flow);
/* Finds which values and branches may depend on what other work-items do meanwhile: on atomic and
 * volatile reads, and on any load in `nodes`. Those are not uniform in the result. */
struct analysis *analyse_shared_reads(const struct flow *flow, const bool *nodes);
/* Finds how values differ within a tile whose lanes run along `dimension`. */
struct analysis *analyse_tile(const struct body *body, const struct flow *flow, unsigned dimension,
                              struct tile tile, bool speculate);
/* The same, for the smallest tile that shows all that a larger one would. */
struct analysis *analyse_probe(const struct body *body, const struct flow *flow);

/* Analyses the helpers that vector code calls, once the regions' widths are chosen. */
void analyse_helpers(struct body *body);

/* Adds the remark `strided` or `indexed` for a load or store, if either holds. `remarks` may be
 * NULL. */
void remark_on_pattern(GString *remarks, const struct analysis *analysis, LLVMValueRef access);

/* The analysis's own parts. */

/* Of an instruction that is no phi, from those of its operands. */
struct stride stride_of_result(const struct analysis *analysis, LLVMValueRef instruction,
                               enum axis axis);
/* Of a value that is one or the other, alike in all lanes. */
struct stride stride_either(struct stride a, struct stride b);
/* Of a value that is one or the other lane by lane: most tiles take the one that runs forward. */
struct stride stride_mixed(struct stride a, struct stride b);
/* The bytes that one unit of a GEP's operand adds, or for a struct's field 0 and its offset. */
int64_t gep_scale(LLVMValueRef gep, unsigned operand, int64_t *field_offset);
/* Whether the instruction makes a 64-bit number of 32 bits of its first operand. */
bool widens_index(LLVMValueRef instruction);

void mark_steering_values(struct analysis *analysis);
/* Improves the shape of a result by a guess. It is only made likely unless it may be checked. */
void apply_guess(const struct analysis *analysis, LLVMValueRef instruction, bool may_check,
                 struct shape *shape);
/* The operand of a guessed instruction that differs between work-items. */
unsigned guessed_operand(const struct analysis *analysis, LLVMValueRef instruction);
static inline bool is_equality(LLVMValueRef comparison)
{
    return LLVMGetICmpPredicate(comparison) == LLVMIntEQ ||
           LLVMGetICmpPredicate(comparison) == LLVMIntNE;
}
/* Whether it compares values that keep their distance from lane to lane and row to row. */
bool compares_in_step(const struct analysis *analysis, LLVMValueRef instruction);
/* The number of consecutive values for which a guess on a constant can hold, or 0. */
uint64_t guess_period(LLVMValueRef instruction);

void linearise(struct analysis *analysis);
