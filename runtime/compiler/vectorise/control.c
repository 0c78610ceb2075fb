/* Builds a tile's nodes in order, with their masks and branches. Masks and phis go through
 * variables, which LLVM turns back into registers. */
#include "runtime/compiler/vectorise/widening.h"

struct node_code {
    LLVMBasicBlockRef start;
    LLVMValueRef arrivals; /* a variable: the lanes that have come, if the node owns its mask */
    LLVMValueRef mask;
    GArray *children;
    GSList *variables; /* all that hold its mask and phis */
};

struct control {
    struct widening widening;
    const struct flow *flow;
    const struct node_facts *facts;
    struct node_code *nodes;
    GHashTable *phi_variables; /* of struct forms */
    GPtrArray *spare_variables;
    LLVMMetadataRef location; /* for code that has none */
};

static LLVMTypeRef mask_type(const struct control *control)
{
    struct tile tile = control->widening.tile;
    return LLVMVectorType(LLVMInt1TypeInContext(context_of(control->flow->function)),
                          tile.width * tile.rows);
}

static void locate(const struct control *control, LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (location && LLVMDILocationGetLine(location))
        LLVMSetCurrentDebugLocation2(control->widening.builder, location);
}

static gboolean holds_type(const void *variable, const void *type)
{
    return LLVMGetAllocatedType((LLVMValueRef)variable) == type;
}

/* Variables are used again, because LLVM walks the whole function for each of them. */
static LLVMValueRef take_variable(struct control *control, int node, LLVMValueRef initial)
{
    LLVMBuilderRef builder = control->widening.builder;
    guint index;
    LLVMValueRef variable = g_ptr_array_find_with_equal_func(
                                control->spare_variables, LLVMTypeOf(initial), holds_type, &index)
                                ? g_ptr_array_steal_index_fast(control->spare_variables, index)
                                : build_variable(builder, LLVMTypeOf(initial));
    LLVMBuildStore(builder, initial, variable);
    control->nodes[node].variables = g_slist_prepend(control->nodes[node].variables, variable);
    return variable;
}

static void release_variables(struct control *control, int node)
{
    for (GSList *variable = control->nodes[node].variables; variable; variable = variable->next)
        g_ptr_array_add(control->spare_variables, variable->data);
}

/* Runs in the node's parent, which every way to the node passes once. */
static void prepare_node(struct control *control, int node)
{
    struct widening *widening = &control->widening;
    if (control->facts[node].mask_owner == node)
        control->nodes[node].arrivals =
            take_variable(control, node, LLVMConstNull(mask_type(control)));
    if (control->flow->nodes[node].is_empty)
        return;
    FOR_EACH_PHI (phi, control->flow->nodes[node].block) {
        struct forms *variables = g_new0(struct forms, 1);
        unsigned rows = rows_of(widening, phi);
        for (unsigned row = 0; row < rows && has_first_lanes(widening, phi); row++)
            variables->first[row] = take_variable(control, node, LLVMGetPoison(LLVMTypeOf(phi)));
        if (has_own_vector(widening, phi))
            variables->vector = take_variable(
                control, node,
                LLVMGetPoison(lanes_type(LLVMTypeOf(phi), rows * widening->tile.width)));
        g_hash_table_insert(control->phi_variables, phi, variables);
    }
}

static void read_phi(struct control *control, LLVMValueRef phi)
{
    const struct forms *variables = g_hash_table_lookup(control->phi_variables, phi);
    struct forms *forms = forms_of(&control->widening, phi);
    for (unsigned row = 0; row < MAX_ROWS && variables->first[row]; row++)
        forms->first[row] = build_read(control->widening.builder, variables->first[row]);
    if (variables->vector)
        forms->vector = build_read(control->widening.builder, variables->vector);
}

/* `arriving` is NULL unless other lanes have their own values there. */
static void write_phi(struct control *control, LLVMValueRef phi, LLVMBasicBlockRef from,
                      LLVMValueRef arriving)
{
    struct widening *widening = &control->widening;
    LLVMBuilderRef builder = widening->builder;
    unsigned edge = 0;
    while (LLVMGetIncomingBlock(phi, edge) != from)
        edge++;
    LLVMValueRef value = LLVMGetIncomingValue(phi, edge);
    const struct forms *variables = g_hash_table_lookup(control->phi_variables, phi);
    for (unsigned row = 0; row < MAX_ROWS && variables->first[row]; row++)
        LLVMBuildStore(builder, first_lane(widening, value, row), variables->first[row]);
    if (variables->vector)
        LLVMBuildStore(builder,
                       build_blend(builder, arriving,
                                   vector_of(widening, value, rows_of(widening, phi)),
                                   build_read(builder, variables->vector)),
                       variables->vector);
}

static void take_edge(struct control *control, int from, int to, LLVMValueRef mask)
{
    LLVMBuilderRef builder = control->widening.builder;
    LLVMValueRef arrivals = control->nodes[to].arrivals;
    if (arrivals) {
        LLVMValueRef lanes = mask ? mask : LLVMConstAllOnes(mask_type(control));
        if (!flow_is_header(control->flow, to))
            lanes = LLVMBuildOr(builder, build_read(builder, arrivals), lanes, "");
        LLVMBuildStore(builder, lanes, arrivals);
    }
    if (!control->flow->nodes[to].is_empty)
        FOR_EACH_PHI (phi, control->flow->nodes[to].block)
            write_phi(control, phi, control->flow->nodes[from].block,
                      control->facts[to].joins ? mask : NULL);
}

static void build_divergent_branch(struct control *control, int node, LLVMValueRef condition)
{
    struct widening *widening = &control->widening;
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef none = LLVMConstNull(mask_type(control));
    remark(widening, REMARK_MASKED, "work-items may branch different ways");
    /* A select, unlike an and, keeps out what is poison in lanes that are off. */
    LLVMValueRef taken = build_blend(builder, widening->mask,
                                     vector_of(widening, condition, widening->tile.rows), none);
    LLVMValueRef others =
        LLVMBuildXor(builder, taken, widening->mask ?: LLVMConstAllOnes(mask_type(control)), "");
    take_edge(control, node, control->flow->nodes[node].successors[0], taken);
    take_edge(control, node, control->flow->nodes[node].successors[1], others);
    LLVMBuildBr(builder, control->nodes[control->facts[node].next[0]].start);
}

static void build_branch(struct control *control, int n)
{
    struct widening *widening = &control->widening;
    LLVMBuilderRef builder = widening->builder;
    const struct node *node = &control->flow->nodes[n];
    LLVMValueRef condition = flow_condition(control->flow, n);
    if (flow_is_loop_end(control->flow, n)) {
        take_edge(control, n, node->loop, widening->mask);
        LLVMBuildBr(builder, control->nodes[node->loop].start);
        return;
    }
    if (control->facts[n].diverges) {
        build_divergent_branch(control, n, condition);
        return;
    }
    LLVMBasicBlockRef edges[2] = {LLVMGetInsertBlock(builder), NULL};
    if (condition) {
        edges[0] = append_block(builder, "");
        edges[1] = append_block(builder, "");
        LLVMBuildCondBr(builder, first_lane(widening, condition, 0), edges[0], edges[1]);
    }
    for (int i = 0; i < (condition ? 2 : 1); i++) {
        LLVMPositionBuilderAtEnd(builder, edges[i]);
        take_edge(control, n, node->successors[i], widening->mask);
        LLVMBuildBr(builder, control->nodes[control->facts[n].next[i]].start);
    }
}

static void enter_node(struct control *control, int node)
{
    struct widening *widening = &control->widening;
    LLVMBuilderRef builder = widening->builder;
    struct node_code *code = &control->nodes[node];
    widening->node = node;
    LLVMPositionBuilderAtEnd(builder, code->start);
    if (code->arrivals)
        code->mask = build_read(builder, code->arrivals);
    widening->mask = control->nodes[control->facts[node].mask_owner].mask;
    if (control->facts[node].skip != NO_NODE) {
        LLVMBasicBlockRef run = append_block(builder, "some_on");
        LLVMBuildCondBr(builder, build_any(widening, widening->mask), run,
                        control->nodes[control->facts[node].skip].start);
        LLVMPositionBuilderAtEnd(builder, run);
    }
    for (guint i = 0; i < code->children->len; i++)
        prepare_node(control, g_array_index(code->children, int, i));
}

static void build_return(const struct widening *widening, LLVMValueRef value)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef result = widening->request->result;
    LLVMBuildStore(builder,
                   build_blend(builder, widening->mask, vector_of(widening, value, 1),
                               build_read(builder, result)),
                   result);
}

static void build_node(struct control *control, int node)
{
    enter_node(control, node);
    FOR_EACH_IN_NODE (instruction, &control->flow->nodes[node]) {
        locate(control, instruction);
        if (LLVMIsAPHINode(instruction))
            read_phi(control, instruction);
        else if (!LLVMIsATerminatorInst(instruction))
            widen_instruction(&control->widening, instruction);
        else if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction))
            build_return(&control->widening, LLVMGetOperand(instruction, 0));
    }
    build_branch(control, node);
    /* A header's variables are written again at the end of its loop. */
    if (flow_is_loop_end(control->flow, node))
        release_variables(control, control->flow->nodes[node].loop);
    if (!flow_is_header(control->flow, node))
        release_variables(control, node);
}

static void bind_arguments(struct widening *widening)
{
    LLVMValueRef function = widening->analysis->flow->function;
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++) {
        struct forms *forms = forms_of(widening, LLVMGetParam(function, i));
        if (!has_first_lanes(widening, LLVMGetParam(function, i)))
            forms->vector = widening->request->arguments[i];
        for (unsigned row = 0; row < widening->tile.rows && !forms->vector; row++)
            forms->first[row] = widening->request->arguments[row * count + i];
    }
}

void build_tile(const struct tile_request *request)
{
    const struct analysis *analysis = request->analysis;
    const struct flow *flow = analysis->flow;
    LLVMBuilderRef builder = request->builder;
    g_autoptr(GHashTable) forms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) phi_variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) spare_variables = g_ptr_array_new();
    g_autofree struct node_code *nodes = NEW_ARRAY(struct node_code, flow->count);
    struct control control = {
        .widening = {request, analysis, builder, analysis->tile, forms, NULL, NULL, 0},
        .flow = flow,
        .facts = analysis->nodes,
        .nodes = nodes,
        .phi_variables = phi_variables,
        .spare_variables = spare_variables,
        .location = LLVMGetCurrentDebugLocation2(builder)};
    bind_arguments(&control.widening);
    for (int n = 0; n < flow->count; n++) {
        nodes[n].start = append_block(builder, "node");
        nodes[n].children = g_array_new(false, false, sizeof(int));
        if (n > 0)
            g_array_append_val(nodes[flow->nodes[n].parent].children, n);
    }
    nodes[0].mask = request->mask;
    LLVMBuildBr(builder, nodes[0].start);

    for (int n = 0; n < flow->count - 1; n++)
        build_node(&control, n);
    for (int n = 0; n < flow->count; n++) {
        g_array_unref(nodes[n].children);
        g_slist_free(nodes[n].variables);
    }
    LLVMPositionBuilderAtEnd(builder, nodes[flow->count - 1].start);
    LLVMSetCurrentDebugLocation2(builder, control.location);
}
