#include "runtime/compiler/builtins/vector_math.h"
#include "runtime/compiler/vectorise/widening.h"

/* Intrinsics that work on each element alike and are overloaded on their first operand. */
static const struct elementwise {
    const char *name;
    unsigned vector_operands; /* any further ones are constants */
} elementwise[] = {
    {"fma", 3},        {"fmuladd", 3},  {"sqrt", 1},       {"fabs", 1},         {"copysign", 2},
    {"minnum", 2},     {"maxnum", 2},   {"minimum", 2},    {"maximum", 2},      {"floor", 1},
    {"ceil", 1},       {"trunc", 1},    {"rint", 1},       {"nearbyint", 1},    {"round", 1},
    {"roundeven", 1},  {"smin", 2},     {"smax", 2},       {"umin", 2},         {"umax", 2},
    {"abs", 1},        {"ctlz", 1},     {"cttz", 1},       {"ctpop", 1},        {"bswap", 1},
    {"bitreverse", 1}, {"fshl", 3},     {"fshr", 3},       {"sadd.sat", 2},     {"uadd.sat", 2},
    {"ssub.sat", 2},   {"usub.sat", 2}, {"is.fpclass", 1}, {"canonicalize", 1},
};

enum { MAX_MATH_OPERANDS = 3 };

static LLVMValueRef widen_intrinsic(const struct widening *widening, LLVMValueRef call,
                                    const struct elementwise *intrinsic)
{
    LLVMValueRef operands[MAX_MATH_OPERANDS] = {NULL};
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        operands[i] = i < intrinsic->vector_operands
                          ? vector_of(widening, LLVMGetOperand(call, i), rows_of(widening, call))
                          : LLVMGetOperand(call, i);
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    LLVMValueRef result =
        build_intrinsic(widening->builder, intrinsic->name, &type, 1, operands, count);
    copy_fast_math(call, result);
    return result;
}

static LLVMValueRef declare_twin(const struct widening *widening, LLVMValueRef call,
                                 const char *name, unsigned lanes)
{
    LLVMModuleRef module = widening->request->compilation->module;
    LLVMValueRef twin = LLVMGetNamedFunction(module, name);
    if (twin)
        return twin;
    LLVMTypeRef type = lanes_type(LLVMTypeOf(call), lanes);
    LLVMTypeRef parameters[MAX_MATH_OPERANDS] = {type, type, type};
    twin = LLVMAddFunction(module, name,
                           LLVMFunctionType(type, parameters, LLVMGetNumArgOperands(call), false));
    add_attribute(twin, LLVMAttributeFunctionIndex, "memory", 0);
    add_attribute(twin, LLVMAttributeFunctionIndex, "nounwind", 0);
    add_attribute(twin, LLVMAttributeFunctionIndex, "willreturn", 0);
    return twin;
}

/* Calls the vector twin of a mathematical function, a register at a time. */
static LLVMValueRef widen_math(const struct widening *widening, LLVMValueRef call, const char *name)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned rows = rows_of(widening, call), lanes = rows * widening->tile.width;
    unsigned piece = register_lanes(widening) * 32 / element_bits(LLVMTypeOf(call));
    unsigned count = LLVMGetNumArgOperands(call), pieces = MAX(lanes / piece, 1);
    LLVMValueRef twin = declare_twin(widening, call, name, piece);

    LLVMValueRef operands[MAX_MATH_OPERANDS], slices[MAX_MATH_OPERANDS], results[MAX_LANES];
    for (unsigned i = 0; i < count; i++) {
        /* What is left in lanes that are off could send the function down a slow path. */
        LLVMValueRef operand = vector_of(widening, LLVMGetOperand(call, i), rows);
        operand = build_blend(builder, mask_for(widening, rows), operand,
                              LLVMConstNull(LLVMTypeOf(operand)));
        operands[i] = build_repeat(builder, operand, MAX(piece / lanes, 1));
    }
    for (unsigned p = 0; p < pieces; p++) {
        for (unsigned i = 0; i < count; i++)
            slices[i] = build_slice(builder, operands[i], p * piece, piece);
        results[p] = LLVMBuildCall2(builder, LLVMGlobalGetValueType(twin), twin, slices, count, "");
    }
    return build_slice(builder, build_concatenation(builder, results, pieces), 0, lanes);
}

LLVMValueRef widen_call(struct widening *widening, LLVMValueRef call)
{
    for (size_t i = 0; i < ARRAY_LENGTH(elementwise); i++)
        if (calls_intrinsic(call, elementwise[i].name))
            return widen_intrinsic(widening, call, &elementwise[i]);
    g_autofree char *twin =
        vector_math_name(callee_name(call), widening->request->compilation->instruction_set);
    return twin ? widen_math(widening, call, twin) : replicate(widening, call);
}

/* Lanes pass through arrays on the stack, where an element has whole bytes. */
static LLVMTypeRef stored_type(LLVMTypeRef type)
{
    unsigned bits = element_bits(type), whole = 8;
    while (whole < bits)
        whole *= 2;
    if (whole == bits)
        return type;
    LLVMTypeRef element = LLVMIntTypeInContext(LLVMGetTypeContext(type), whole);
    return is_vector(type) ? LLVMVectorType(element, element_count(type)) : element;
}

static LLVMValueRef build_conversion(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
    return LLVMTypeOf(value) == type ? value : LLVMBuildIntCast2(builder, value, type, false, "");
}

static LLVMValueRef build_array(LLVMBuilderRef builder, LLVMTypeRef vector_type)
{
    LLVMValueRef array = build_variable(builder, stored_type(vector_type));
    LLVMSetAlignment(array, CACHE_LINE);
    return array;
}

static LLVMValueRef build_lane_address(LLVMBuilderRef builder, LLVMValueRef array, LLVMTypeRef type,
                                       LLVMValueRef lane)
{
    LLVMTypeRef slot = LLVMArrayType2(element_type(stored_type(type)), element_count(type));
    return LLVMBuildGEP2(builder, slot, array, &lane, 1, "");
}

static LLVMValueRef build_lane_copy(const struct widening *widening, LLVMValueRef instruction,
                                    const LLVMValueRef *arrays, LLVMValueRef lane)
{
    LLVMBuilderRef builder = widening->builder;
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!arrays[i]) {
            LLVMSetOperand(copy, i, first_lane(widening, operand, 0));
            continue;
        }
        LLVMTypeRef type = LLVMTypeOf(operand);
        LLVMValueRef value = LLVMBuildLoad2(builder, stored_type(type),
                                            build_lane_address(builder, arrays[i], type, lane), "");
        LLVMSetAlignment(value, 1);
        LLVMSetOperand(copy, i, build_conversion(builder, value, type));
    }
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

LLVMValueRef replicate(struct widening *widening, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = widening->builder;
    unsigned rows = rows_of(widening, instruction), lanes = rows * widening->tile.width;
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    g_autofree LLVMValueRef *arrays = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        if (is_uniform(widening->analysis, LLVMGetOperand(instruction, i)))
            continue;
        LLVMValueRef vector = vector_of(widening, LLVMGetOperand(instruction, i), rows);
        arrays[i] = build_array(builder, LLVMTypeOf(vector));
        vector = build_conversion(builder, vector, stored_type(LLVMTypeOf(vector)));
        LLVMSetAlignment(LLVMBuildStore(builder, vector, arrays[i]), CACHE_LINE);
    }
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef results =
        LLVMGetFirstUse(instruction) ? build_array(builder, lanes_type(type, lanes)) : NULL;

    struct lane_loop loop = lane_loop_open(builder, mask_for(widening, rows), lanes);
    LLVMValueRef copy = build_lane_copy(widening, instruction, arrays, loop.lane);
    if (results)
        LLVMSetAlignment(LLVMBuildStore(builder, build_conversion(builder, copy, stored_type(type)),
                                        build_lane_address(builder, results, type, loop.lane)),
                         1);
    lane_loop_close(builder, &loop);
    if (!results)
        return NULL;
    LLVMValueRef vector = build_read(builder, results);
    LLVMSetAlignment(vector, CACHE_LINE);
    return build_conversion(builder, vector, lanes_type(type, lanes));
}
