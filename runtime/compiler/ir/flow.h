/* A function's control flow, in an order in which masked code can run: every edge but a loop's
 * back edge leads forward, and each loop, and all that a node dominates, is one range. */
#pragma once

#include "runtime/compiler/ir/ir.h"

enum { NO_NODE = -1 };

/* A block, or one of two kinds of node with no code: the end of a loop, which stands for its back
 * edge, and the function's exit, which comes last. */
struct node {
    LLVMBasicBlockRef block; /* for the end of a loop, the block that branches back */
    bool is_empty;
    int successors[2]; /* as in its branch; the end of a loop has none */
    int successor_count;
    int parent;   /* the last node that dominates it and is in no loop that it is not in */
    int loop;     /* the header of its innermost loop */
    int loop_end; /* for a header */
    unsigned depth;
};

struct flow {
    LLVMValueRef function;
    struct node *nodes;
    int count;
    GHashTable *positions;
};

/* The function must have passed through LOOP_FORM. NULL if its flow is still not in form. */
struct flow *flow_create(LLVMValueRef function);
void flow_destroy(struct flow *flow);
typedef struct flow Flow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_destroy)

#define LOOP_FORM "lower-switch,fix-irreducible,loop-simplify,lcssa"

#define FOR_EACH_IN_NODE(instruction, node)                                                    \
    for (LLVMValueRef instruction = (node)->is_empty ? NULL                                    \
                                                     : LLVMGetFirstInstruction((node)->block); \
         instruction; instruction = LLVMGetNextInstruction(instruction))

/* The node of an instruction, or NO_NODE for any other value. */
int flow_position(const struct flow *flow, LLVMValueRef value);

static inline bool flow_is_header(const struct flow *flow, int node)
{
    return flow->nodes[node].loop == node;
}

static inline bool flow_is_loop_end(const struct flow *flow, int node)
{
    return flow->nodes[node].is_empty && flow->nodes[node].loop != NO_NODE;
}

static inline bool flow_in_loop(const struct flow *flow, int header, int node)
{
    return node >= header && node <= flow->nodes[header].loop_end;
}

/* NULL unless the node ends in a conditional branch. */
LLVMValueRef flow_condition(const struct flow *flow, int node);

/* Whether it is a conditional branch with a way out of its innermost loop. */
bool flow_leaves_loop(const struct flow *flow, LLVMValueRef instruction);
/* Whether the node lies behind a branch that is marked unlikely, as a builtin's slow path does. */
bool flow_is_rare(const struct flow *flow, int node);
