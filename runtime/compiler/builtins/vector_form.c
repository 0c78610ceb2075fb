#include "runtime/compiler/builtins/vector_form.h"

/* A vector form is named for its scalar function, with this and the number of lanes after it. */
static const char suffix[] = ".lanes";

LLVMValueRef build_lane_calls(LLVMBuilderRef builder, LLVMValueRef function,
                              const LLVMValueRef *arguments, unsigned lanes, LLVMTypeRef written)
{
    unsigned count = LLVMCountParams(function);
    LLVMTypeRef returned = result_type_of(function);
    LLVMValueRef result = LLVMGetPoison(with_lanes(returned, lanes));
    LLVMValueRef slot = written ? LLVMBuildAlloca(builder, written, "") : NULL;
    LLVMValueRef second = written ? LLVMGetPoison(with_lanes(written, lanes)) : NULL;
    for (unsigned lane = 0; lane < lanes; lane++) {
        LLVMValueRef scalars[SIGNATURE_MAX_PARAMETERS];
        for (unsigned i = 0; i < count; i++)
            scalars[i] =
                slot && i == count - 1 ? slot : build_get_lane(builder, arguments[i], lane);
        result = build_set_lane(builder, result, lane, build_call(builder, function, scalars));
        if (slot)
            second =
                build_set_lane(builder, second, lane, LLVMBuildLoad2(builder, written, slot, ""));
    }
    if (slot)
        LLVMSetAlignment(LLVMBuildStore(builder, second, arguments[count - 1]),
                         element_bits(written) / 8);
    return result;
}

static LLVMValueRef build_spread(LLVMBuilderRef builder, LLVMValueRef value, unsigned lanes)
{
    if (is_vector(LLVMTypeOf(value)) || lanes == 1)
        return value;
    LLVMValueRef vector = LLVMGetPoison(with_lanes(LLVMTypeOf(value), lanes));
    LLVMValueRef first_lanes = LLVMConstNull(integer_like(LLVMTypeOf(vector), 32));
    return LLVMBuildShuffleVector(builder, build_set_lane(builder, vector, 0, value), vector,
                                  first_lanes, "");
}

LLVMValueRef build_vector_call(LLVMBuilderRef builder, LLVMValueRef function,
                               const LLVMValueRef *arguments, unsigned lanes)
{
    unsigned count = LLVMCountParams(function);
    LLVMValueRef vectors[SIGNATURE_MAX_PARAMETERS];
    LLVMTypeRef types[SIGNATURE_MAX_PARAMETERS];
    for (unsigned i = 0; i < count; i++) {
        vectors[i] = build_spread(builder, arguments[i], lanes);
        types[i] = LLVMTypeOf(vectors[i]);
    }
    if (lanes == 1)
        return build_call(builder, function, vectors);

    g_autofree char *name = g_strdup_printf("%s%s%u", name_of(function), suffix, lanes);
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMValueRef form = LLVMGetNamedFunction(module, name);
    if (!form)
        form = LLVMAddFunction(
            module, name,
            LLVMFunctionType(with_lanes(result_type_of(function), lanes), types, count, false));
    return build_call(builder, form, vectors);
}

static bool has_vector_form(LLVMValueRef instruction)
{
    if (is_vector(LLVMTypeOf(instruction)) || element_bits(LLVMTypeOf(instruction)) == 0)
        return LLVMIsAReturnInst(instruction);
    if (LLVMIsACallInst(instruction))
        return LLVMIsAIntrinsicInst(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           LLVMIsASelectInst(instruction) || LLVMIsAFreezeInst(instruction);
}

static bool is_plain_arithmetic(LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
        if (!has_vector_form(instruction))
            return false;
    }
    return true;
}

static LLVMValueRef build_wide_intrinsic(LLVMBuilderRef builder, LLVMValueRef call,
                                         LLVMValueRef *operands)
{
    /* An operand of another type than the first is an option, which stays scalar. */
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++) {
        if (LLVMTypeOf(operands[i]) != type)
            operands[i] = LLVMGetOperand(call, i);
    }
    LLVMValueRef scalar = LLVMGetCalledValue(call);
    LLVMValueRef wide = LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(scalar),
                                                    LLVMGetIntrinsicID(scalar), &type, 1);
    return build_call(builder, wide, operands);
}

static LLVMValueRef build_wide(LLVMBuilderRef builder, LLVMValueRef scalar, LLVMValueRef *operands)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(scalar);
    switch (opcode) {
    case LLVMRet:
        return LLVMBuildRet(builder, operands[0]);
    case LLVMCall:
        return build_wide_intrinsic(builder, scalar, operands);
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, operands[0], "");
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(scalar), operands[0], operands[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(scalar), operands[0], operands[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    default:
        if (LLVMIsABinaryOperator(scalar))
            return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
        LLVMTypeRef type = with_lanes(LLVMTypeOf(scalar), element_count(LLVMTypeOf(operands[0])));
        return LLVMBuildCast(builder, opcode, operands[0], type, "");
    }
}

/* Copies the scalar function's instructions, with vectors for its values. */
static void build_wide_copy(LLVMBuilderRef builder, LLVMValueRef scalar, LLVMValueRef *arguments,
                            unsigned lanes)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMCountParams(scalar); i++)
        g_hash_table_insert(copies, LLVMGetParam(scalar, i), arguments[i]);
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(scalar)) {
        LLVMValueRef operands[3] = {NULL};
        int count = LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) != NULL);
        for (int i = 0; i < count; i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
            operands[i] = LLVMIsConstant(operand) ? constant_splat(operand, lanes)
                                                  : g_hash_table_lookup(copies, operand);
        }
        g_hash_table_insert(copies, instruction, build_wide(builder, instruction, operands));
    }
}

/* Whole vectors spare the vectoriser the shuffles that take them apart, so calls are the last
 * resort. */
static void define_vector_form(LLVMValueRef form, LLVMValueRef scalar)
{
    g_autoptr(LLVMBuilder) builder = builder_for(form);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context_of(form), form, ""));
    LLVMValueRef arguments[SIGNATURE_MAX_PARAMETERS];
    LLVMGetParams(form, arguments);
    unsigned lanes = element_count(result_type_of(form));
    if (is_plain_arithmetic(scalar))
        build_wide_copy(builder, scalar, arguments, lanes);
    else
        LLVMBuildRet(builder, build_lane_calls(builder, scalar, arguments, lanes, NULL));
    make_builtin(form);
}

void define_vector_forms(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module) {
        const char *name = name_of(function), *end = strstr(name, suffix);
        if (!end || !LLVMIsDeclaration(function))
            continue;
        g_autofree char *scalar = g_strndup(name, (size_t)(end - name));
        define_vector_form(function, LLVMGetNamedFunction(module, scalar));
    }
}
