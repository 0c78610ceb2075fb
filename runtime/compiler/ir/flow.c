#include "runtime/compiler/ir/flow.h"

/* The graph while it is numbered in order of discovery. */
struct vertex {
    struct node node;
    enum { UNSEEN, OPEN, CLOSED } state;
    int followed; /* successors that the search has taken */
    int rank;     /* in a topological order */
    int dominator;
    int outer;    /* for a header, that of the enclosing loop */
    int position; /* in the final order */
    GArray *predecessors, *children;
};

struct graph {
    struct vertex *vertices;
    int count;
    int exit;
    int *ranked;
    int ranked_count;
};

static int add_vertex(struct graph *graph, LLVMBasicBlockRef block, bool is_empty)
{
    graph->vertices[graph->count] = (struct vertex){
        .node = {block, is_empty, .parent = NO_NODE, .loop = NO_NODE, .loop_end = NO_NODE},
        .dominator = NO_NODE,
        .outer = NO_NODE,
        .predecessors = g_array_new(false, false, sizeof(int)),
        .children = g_array_new(false, false, sizeof(int))};
    return graph->count++;
}

static bool read_blocks(struct graph *graph, LLVMValueRef function)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    FOR_EACH_BLOCK (block, function)
        g_hash_table_insert(numbers, block, GINT_TO_POINTER(add_vertex(graph, block, false)));
    graph->exit = add_vertex(graph, NULL, true);
    for (int v = 0; v < graph->exit; v++) {
        struct node *node = &graph->vertices[v].node;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
        if (LLVMIsASwitchInst(branch))
            return false;
        node->successors[0] = graph->exit;
        node->successor_count = MAX((int)LLVMGetNumSuccessors(branch), 1);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            node->successors[i] =
                GPOINTER_TO_INT(g_hash_table_lookup(numbers, LLVMGetSuccessor(branch, i)));
    }
    return true;
}

/* A depth-first search, which turns each back edge into the end of a loop. `ranked` gets the
 * vertices as they close, so the last comes first in a topological order. */
static bool search(struct graph *graph)
{
    g_autofree int *stack = NEW_ARRAY(int, 2 * graph->count);
    int height = 1;
    stack[0] = 0;
    graph->vertices[0].state = OPEN;
    graph->vertices[graph->exit].state = CLOSED;
    while (height) {
        int v = stack[height - 1];
        struct vertex *vertex = &graph->vertices[v];
        if (vertex->followed == vertex->node.successor_count) {
            vertex->state = CLOSED;
            vertex->rank = -graph->ranked_count;
            graph->ranked[graph->ranked_count++] = stack[--height];
            continue;
        }
        int *successor = &vertex->node.successors[vertex->followed++];
        if (graph->vertices[*successor].state == OPEN) {
            struct node *header = &graph->vertices[*successor].node;
            if (header->loop_end != NO_NODE)
                return false;
            *successor = header->loop_end = add_vertex(graph, vertex->node.block, true);
        }
        g_array_append_val(graph->vertices[*successor].predecessors, v);
        if (graph->vertices[*successor].state == UNSEEN) {
            graph->vertices[*successor].state = OPEN;
            stack[height++] = *successor;
        }
    }
    return true;
}

static int common_dominator(const struct graph *graph, int a, int b)
{
    while (a != b) {
        if (graph->vertices[a].rank > graph->vertices[b].rank)
            a = graph->vertices[a].dominator;
        else
            b = graph->vertices[b].dominator;
    }
    return a;
}

/* Enclosing loops must be marked first. Fails on a loop with a second way in. */
static bool mark_loop(struct graph *graph, int header)
{
    struct vertex *top = &graph->vertices[header];
    top->outer = top->node.loop;
    top->node.loop = header;
    top->node.depth++;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int));
    g_array_append_val(members, top->node.loop_end);
    for (guint i = 0; i < members->len; i++) {
        struct vertex *member = &graph->vertices[g_array_index(members, int, i)];
        if (member->node.loop == header)
            continue;
        if (member->rank < top->rank)
            return false;
        member->node.loop = header;
        member->node.depth++;
        g_array_append_vals(members, member->predecessors->data, member->predecessors->len);
    }
    return top->predecessors->len == 1;
}

static bool loop_holds(const struct graph *graph, int header, int v)
{
    int loop = graph->vertices[v].node.loop;
    while (loop != NO_NODE && loop != header)
        loop = graph->vertices[loop].outer;
    return loop == header;
}

/* A vertex that follows a loop hangs from the block before the loop, not from one inside it. */
static void find_parent(struct graph *graph, int v)
{
    struct vertex *vertex = &graph->vertices[v];
    vertex->dominator = g_array_index(vertex->predecessors, int, 0);
    for (guint i = 1; i < vertex->predecessors->len; i++)
        vertex->dominator =
            common_dominator(graph, vertex->dominator, g_array_index(vertex->predecessors, int, i));
    int parent = vertex->dominator;
    while (!loop_holds(graph, graph->vertices[parent].node.loop, v))
        parent = graph->vertices[graph->vertices[parent].node.loop].dominator;
    vertex->node.parent = parent;
    g_array_append_val(graph->vertices[parent].children, v);
}

/* Numbers the tree of parents in preorder. */
static int assign_positions(struct graph *graph)
{
    g_autofree int *stack = NEW_ARRAY(int, graph->count);
    int height = 1, position = 0;
    stack[0] = 0;
    while (height) {
        struct vertex *vertex = &graph->vertices[stack[--height]];
        vertex->position = position++;
        for (guint i = vertex->children->len; i-- > 0;)
            stack[height++] = g_array_index(vertex->children, int, i);
    }
    graph->vertices[graph->exit].position = position;
    return position + 1;
}

static int position_of(const struct graph *graph, int v)
{
    return v == NO_NODE ? NO_NODE : graph->vertices[v].position;
}

static struct flow *order_graph(struct graph *graph, LLVMValueRef function)
{
    for (int i = graph->ranked_count - 2; i >= 0; i--) {
        int v = graph->ranked[i];
        if (graph->vertices[v].node.loop_end != NO_NODE && !mark_loop(graph, v))
            return NULL;
        find_parent(graph, v);
    }
    struct flow *flow = g_new(struct flow, 1);
    *flow = (struct flow){function, NULL, assign_positions(graph), g_hash_table_new(NULL, NULL)};
    flow->nodes = g_new0(struct node, flow->count);
    graph->vertices[graph->exit].node.parent = 0;
    for (int v = 0; v < graph->count; v++) {
        if (graph->vertices[v].state == UNSEEN)
            continue;
        struct node node = graph->vertices[v].node;
        node.parent = position_of(graph, node.parent);
        node.loop = position_of(graph, node.loop);
        node.loop_end = position_of(graph, node.loop_end);
        for (int i = 0; i < node.successor_count; i++)
            node.successors[i] = position_of(graph, node.successors[i]);
        flow->nodes[position_of(graph, v)] = node;
        if (!node.is_empty)
            g_hash_table_insert(flow->positions, node.block,
                                GINT_TO_POINTER(position_of(graph, v) + 1));
    }
    return flow;
}

struct flow *flow_create(LLVMValueRef function)
{
    size_t most = 2 * (size_t)LLVMCountBasicBlocks(function) + 1;
    g_autofree struct vertex *vertices = NEW_ARRAY(struct vertex, most);
    g_autofree int *ranked = NEW_ARRAY(int, most);
    struct graph graph = {.vertices = vertices, .ranked = ranked};
    struct flow *flow =
        read_blocks(&graph, function) && search(&graph) ? order_graph(&graph, function) : NULL;
    for (int v = 0; v < graph.count; v++) {
        g_array_unref(vertices[v].predecessors);
        g_array_unref(vertices[v].children);
    }
    return flow;
}

void flow_destroy(struct flow *flow)
{
    if (!flow)
        return;
    g_hash_table_unref(flow->positions);
    g_free(flow->nodes);
    g_free(flow);
}

int flow_position(const struct flow *flow, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return NO_NODE;
    return GPOINTER_TO_INT(g_hash_table_lookup(flow->positions, LLVMGetInstructionParent(value))) -
           1;
}

LLVMValueRef flow_condition(const struct flow *flow, int node)
{
    return flow->nodes[node].successor_count == 2
               ? LLVMGetCondition(LLVMGetBasicBlockTerminator(flow->nodes[node].block))
               : NULL;
}

bool flow_leaves_loop(const struct flow *flow, LLVMValueRef instruction)
{
    if (!LLVMIsABranchInst(instruction))
        return false;
    const struct node *node = &flow->nodes[flow_position(flow, instruction)];
    return node->loop != NO_NODE && node->successor_count == 2 &&
           !(flow_in_loop(flow, node->loop, node->successors[0]) &&
             flow_in_loop(flow, node->loop, node->successors[1]));
}

static int unlikely_successor(const struct flow *flow, int node)
{
    if (!flow_condition(flow, node))
        return NO_NODE;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(flow->nodes[node].block);
    LLVMValueRef profile = get_metadata(branch, "prof");
    /* One or two labels, and then a weight for each successor. */
    LLVMValueRef operands[4];
    unsigned count = profile ? LLVMGetMDNodeNumOperands(profile) : 0;
    if (count < 3 || count > ARRAY_LENGTH(operands))
        return NO_NODE;
    LLVMGetMDNodeOperands(profile, operands);
    bool second_is_rarer = LLVMConstIntGetZExtValue(operands[count - 1]) <
                           LLVMConstIntGetZExtValue(operands[count - 2]);
    return flow->nodes[node].successors[second_is_rarer];
}

bool flow_is_rare(const struct flow *flow, int node)
{
    for (; node > 0; node = flow->nodes[node].parent) {
        int parent = flow->nodes[node].parent;
        if (parent != NO_NODE && unlikely_successor(flow, parent) == node)
            return true;
    }
    return false;
}
