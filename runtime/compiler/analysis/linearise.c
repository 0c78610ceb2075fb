/* Decides how masked code runs. A uniform branch stays a branch. A divergent one goes to the
 * earlier of its targets and defers the other, and no later jump may pass a deferred node. The idea
 * is Moll and Hack's partial control-flow linearisation; here a node with no lane on is also
 * skipped. */
#include "runtime/compiler/analysis/analysis.h"

/* Sets of nodes, as sorted arrays. */
static void set_add(GArray *set, int node)
{
    guint at = 0;
    while (at < set->len && g_array_index(set, int, at) < node)
        at++;
    if (at == set->len || g_array_index(set, int, at) != node)
        g_array_insert_val(set, at, node);
}

/* Gives the first of the waiting nodes and `targets`, and defers the rest to it. */
static int go_to_first(GArray **deferred, int from, const int *targets, int target_count)
{
    g_autoptr(GArray) waiting = g_array_copy(deferred[from]);
    for (int i = 0; i < target_count; i++)
        set_add(waiting, targets[i]);
    int first = g_array_index(waiting, int, 0);
    for (guint i = 1; i < waiting->len; i++)
        set_add(deferred[first], g_array_index(waiting, int, i));
    return first;
}

/* Lanes that left in an earlier iteration wait at the exits. */
static void defer_exits(const struct flow *flow, GArray *deferred, int header)
{
    for (int n = header; n <= flow->nodes[header].loop_end; n++)
        for (int i = 0; i < flow->nodes[n].successor_count; i++)
            if (!flow_in_loop(flow, header, flow->nodes[n].successors[i]))
                set_add(deferred, flow->nodes[n].successors[i]);
}

/* A node has its parent's lanes unless some of them, but not all, can pass it by. */
static int find_mask_owner(const struct analysis *analysis, int node)
{
    const struct flow *flow = analysis->flow;
    int parent = flow->nodes[node].parent;
    int owner = analysis->nodes[parent].mask_owner;
    if (analysis->nodes[node].loop_diverges)
        return node;
    for (int n = parent; n < node; n++) {
        if (!analysis->nodes[n].diverges && analysis->nodes[n].mask_owner == owner)
            continue;
        for (int i = 0; i < flow->nodes[n].successor_count; i++)
            if (flow->nodes[n].successors[i] > node)
                return node;
    }
    return owner;
}

void linearise(struct analysis *analysis)
{
    const struct flow *flow = analysis->flow;
    g_autofree GArray **deferred = NEW_ARRAY(GArray *, flow->count);
    for (int n = 0; n < flow->count; n++)
        deferred[n] = g_array_new(false, false, sizeof(int));

    for (int n = 0; n < flow->count; n++) {
        const struct node *node = &flow->nodes[n];
        struct node_facts *facts = &analysis->nodes[n];
        if (facts->loop_diverges)
            defer_exits(flow, deferred[n], n);
        facts->mask_owner = deferred[n]->len ? find_mask_owner(analysis, n) : 0;
        facts->skip = n > 0 && facts->mask_owner == n && !flow_is_header(flow, n)
                          ? go_to_first(deferred, n, NULL, 0)
                          : NO_NODE;
        for (int i = 0; i < node->successor_count; i++)
            facts->next[i] = facts->diverges ? go_to_first(deferred, n, node->successors, 2)
                                             : go_to_first(deferred, n, &node->successors[i], 1);
    }
    for (int n = 0; n < flow->count; n++)
        g_array_unref(deferred[n]);
}
