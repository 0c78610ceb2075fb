#include "runtime/compiler/lower/lower.h"

#include "runtime/compiler/builtins/names.h"

#include <string.h>

/* The work-item functions that take a dimension. */
static const struct query {
    enum parameter parameter;
    int64_t beyond; /* its value past the third dimension */
} queries[] = {
    [BUILTIN_LOCAL_ID] = {PARAMETER_LOCAL_ID, 0},
    [BUILTIN_GLOBAL_ID] = {PARAMETER_GLOBAL_ID, 0},
    [BUILTIN_GROUP_ID] = {PARAMETER_GROUP_ID, 0},
    [BUILTIN_LOCAL_SIZE] = {PARAMETER_LOCAL_SIZE, 1},
    [BUILTIN_ENQUEUED_LOCAL_SIZE] = {PARAMETER_ENQUEUED_SIZE, 1},
    [BUILTIN_GLOBAL_SIZE] = {PARAMETER_GLOBAL_SIZE, 1},
    [BUILTIN_GLOBAL_OFFSET] = {PARAMETER_GLOBAL_OFFSET, 0},
    [BUILTIN_GROUP_COUNT] = {PARAMETER_GROUP_COUNT, 1},
};

static LLVMTypeRef parameter_type(LLVMContextRef context, unsigned parameter)
{
    if (parameter < PARAMETER_SLOT)
        return LLVMPointerTypeInContext(context, 0);
    return parameter == PARAMETER_DIMENSIONS || parameter >= PARAMETER_SHORT_GLOBAL_ID
               ? LLVMInt32TypeInContext(context)
               : LLVMInt64TypeInContext(context);
}

static void limit_parameter(LLVMValueRef function, unsigned parameter, uint64_t least,
                            uint64_t most)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("range", strlen("range"));
    uint64_t end = most + 1;
    LLVMAddAttributeAtIndex(
        function, parameter + 1,
        LLVMCreateConstantRangeAttribute(context_of(function), kind, 64, &least, &end));
}

LLVMValueRef body_add_function(const struct body *body, const char *name)
{
    LLVMContextRef context = body->compilation->context;
    const struct kernel_info *info = &body->kernel->info;
    unsigned count = PARAMETER_FIRST_ARGUMENT + info->argument_count;
    g_autofree LLVMTypeRef *types = NEW_ARRAY(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] =
            i < PARAMETER_FIRST_ARGUMENT ? parameter_type(context, i)
            : body->function
                ? LLVMTypeOf(LLVMGetParam(body->function, i))
                : LLVMTypeOf(LLVMGetParam(body->kernel->function, i - PARAMETER_FIRST_ARGUMENT));
    LLVMValueRef function =
        LLVMAddFunction(body->compilation->module, name,
                        LLVMFunctionType(LLVMVoidTypeInContext(context), types, count, false));
    target_function(body->compilation, function);

    for (unsigned i = 0; i < PARAMETER_FIRST_ARGUMENT; i++)
        add_attribute(function, i + 1, "noundef", 0);
    limit_parameter(function, PARAMETER_SLOT, 0, KERNEL_MAX_LOCAL_SIZE - 1);
    for (unsigned d = 0; d < 3; d++) {
        uint64_t most = info->required_local_size[d] ?: KERNEL_MAX_LOCAL_SIZE;
        limit_parameter(function, PARAMETER_LOCAL_ID + d, 0, most - 1);
        limit_parameter(function, PARAMETER_LOCAL_SIZE + d, 1, most);
        limit_parameter(function, PARAMETER_ENQUEUED_SIZE + d, 1, most);
    }
    return function;
}

static LLVMValueRef query_value(const struct body *body, enum parameter parameter,
                                unsigned dimension)
{
    const struct kernel_info *info = &body->kernel->info;
    LLVMValueRef value = LLVMGetParam(body->function, parameter + dimension);
    uint32_t required = info->required_local_size[dimension];
    if (required && (parameter == PARAMETER_ENQUEUED_SIZE ||
                     (parameter == PARAMETER_LOCAL_SIZE && info->uniform_groups)))
        return integer_of(LLVMTypeOf(value), required);
    return value;
}

static LLVMValueRef build_query(const struct body *body, LLVMBuilderRef builder, LLVMValueRef call,
                                const struct query *query)
{
    LLVMValueRef dimension = LLVMGetOperand(call, 0);
    LLVMValueRef result = integer_of(LLVMTypeOf(call), query->beyond);
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef value = query_value(body, query->parameter, d);
        LLVMValueRef asked =
            LLVMBuildICmp(builder, LLVMIntEQ, dimension, integer_of(LLVMTypeOf(dimension), d), "");
        if (!LLVMIsAConstantInt(asked))
            result = LLVMBuildSelect(builder, asked, value, result, "");
        else if (!LLVMIsNull(asked))
            result = value;
    }
    return result;
}

static LLVMValueRef build_linear_id(const struct body *body, LLVMBuilderRef builder, bool global)
{
    LLVMValueRef linear = NULL;
    for (unsigned d = 3; d-- > 0;) {
        LLVMValueRef id = global ? LLVMBuildSub(builder, query_value(body, PARAMETER_GLOBAL_ID, d),
                                                query_value(body, PARAMETER_GLOBAL_OFFSET, d), "")
                                 : query_value(body, PARAMETER_LOCAL_ID, d);
        LLVMValueRef size =
            query_value(body, global ? PARAMETER_GLOBAL_SIZE : PARAMETER_LOCAL_SIZE, d);
        linear =
            linear ? LLVMBuildAdd(builder, LLVMBuildMul(builder, linear, size, ""), id, "") : id;
    }
    return linear;
}

/* NULL unless `call` is to a work-item function. */
static LLVMValueRef build_answer(const struct body *body, LLVMBuilderRef builder, LLVMValueRef call)
{
    enum group_builtin builtin = group_builtin_of(callee_name(call));
    position_before(builder, call);
    switch (builtin) {
    case BUILTIN_NONE:
    case BUILTIN_BARRIER:
        return NULL;
    case BUILTIN_GLOBAL_LINEAR_ID:
    case BUILTIN_LOCAL_LINEAR_ID:
        return build_linear_id(body, builder, builtin == BUILTIN_GLOBAL_LINEAR_ID);
    case BUILTIN_DIMENSIONS:
        return LLVMGetParam(body->function, PARAMETER_DIMENSIONS);
    case BUILTIN_LAUNCH:
        return LLVMGetParam(body->function, PARAMETER_LAUNCH);
    default:
        return build_query(body, builder, call, &queries[builtin]);
    }
}

static void answer_queries(const struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    FOR_EACH (LLVMValueRef, call, instructions) {
        LLVMValueRef answer = LLVMIsACallInst(call) ? build_answer(body, builder, call) : NULL;
        if (answer)
            replace_instruction(call, answer);
    }
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef short_id = LLVMGetParam(body->function, PARAMETER_SHORT_GLOBAL_ID + d);
        g_autoptr(GPtrArray) users =
            users_of(LLVMGetParam(body->function, PARAMETER_GLOBAL_ID + d));
        FOR_EACH (LLVMValueRef, user, users)
            if (LLVMIsATruncInst(user) && LLVMTypeOf(user) == LLVMTypeOf(short_id))
                replace_instruction(user, short_id);
    }
}

/* A struct arrives as a pointer into the argument block. The work-item gets a copy, which LLVM
 * removes if it is only read. */
static LLVMValueRef copy_struct(LLVMBuilderRef builder, LLVMValueRef function, unsigned parameter,
                                LLVMTypeRef type, LLVMAttributeRef alignment)
{
    LLVMTargetDataRef layout = layout_of(function);
    unsigned bytes = alignment ? (unsigned)LLVMGetEnumAttributeValue(alignment)
                               : LLVMABIAlignmentOfType(layout, type);
    uint64_t size = LLVMABISizeOfType(layout, type);
    add_attribute(function, parameter + 1, "noalias", 0);
    add_attribute(function, parameter + 1, "readonly", 0);
    add_attribute(function, parameter + 1, "align", bytes);
    if (size)
        add_attribute(function, parameter + 1, "dereferenceable", size);
    LLVMValueRef copy = build_variable(builder, type);
    LLVMSetAlignment(copy, bytes);
    LLVMBuildMemCpy(builder, copy, bytes, LLVMGetParam(function, parameter), bytes,
                    LLVMConstInt(LLVMInt64TypeInContext(context_of(function)), size, false));
    return copy;
}

static void move_arguments(const struct body *body, LLVMValueRef kernel)
{
    g_autoptr(LLVMBuilder) builder = builder_for(kernel);
    LLVMPositionBuilderBefore(builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(body->function)));
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        unsigned parameter = PARAMETER_FIRST_ARGUMENT + i;
        LLVMValueRef value = LLVMGetParam(body->function, parameter);
        LLVMAttributeRef by_value = find_attribute(kernel, i + 1, "byval");
        add_attribute(body->function, parameter + 1, "noundef", 0);
        if (by_value)
            value =
                copy_struct(builder, body->function, parameter, LLVMGetTypeAttributeValue(by_value),
                            find_attribute(kernel, i + 1, "align"));
        else if (find_attribute(kernel, i + 1, "noalias"))
            add_attribute(body->function, parameter + 1, "noalias", 0);
        LLVMReplaceAllUsesWith(LLVMGetParam(kernel, i), value);
    }
}

static void create_body(struct body *body)
{
    LLVMValueRef kernel = body->kernel->function;
    body->function = body_add_function(body, "clscope.body");
    body->subprogram = LLVMGetSubprogram(kernel);
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(kernel));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(body->function, block);
    }
    move_arguments(body, kernel);
    LLVMDeleteFunction(kernel);
    body->kernel->function = NULL;
    answer_queries(body);
}

bool create_bodies(struct compilation *compilation)
{
    compilation->bodies = keep(compilation, g_new0(struct body, compilation->kernel_count));
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        compilation->bodies[i] =
            (struct body){.compilation = compilation,
                          .kernel = &compilation->kernels[i],
                          .vectorises = compilation->vectorise && compilation->optimise,
                          .remarks = g_string_new(NULL)};
        create_body(&compilation->bodies[i]);
    }
    /* Unrolling a loop around a barrier would only multiply the regions. */
    LLVMValueRef barrier = LLVMGetNamedFunction(compilation->module, BARRIER_NAME);
    if (barrier)
        add_attribute(barrier, LLVMAttributeFunctionIndex, "noduplicate", 0);
    return true;
}
