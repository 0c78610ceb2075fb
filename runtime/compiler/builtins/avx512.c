#include "runtime/compiler/builtins/avx512.h"

#include "runtime/compiler/builtins/overload.h"

enum {
    MAX_OPERANDS = 5,
    CURRENT_ROUNDING = 4,
    MANTISSA_OR_NAN = 0xc, /* from 1 to 2, or NaN for a negative number */
};

/* An intrinsic takes the operands, perhaps an option, a value for lanes that are off, a mask and
 * perhaps a rounding mode. */
static const struct instruction {
    const char *name, *intrinsic;
    int option;
} instructions[] = {
    {"scalef", "mask.scalef", 0},
    {"getexp", "mask.getexp", 0},
    {"getmant", "mask.getmant", MANTISSA_OR_NAN},
    {"rsqrt14", "rsqrt14", 0},
};

/* A scalar goes through the narrowest register, so that it gets the very result of a lane. */
static void lower_call(LLVMBuilderRef builder, LLVMValueRef call,
                       const struct instruction *instruction)
{
    position_before(builder, call);
    bool scalar = !is_vector(LLVMTypeOf(call));
    unsigned bits = element_bits(LLVMTypeOf(call)), width = scalar ? 128 : 512;
    g_autofree char *name = g_strdup_printf("llvm.x86.avx512.%s.%s.%u", instruction->intrinsic,
                                            bits == 32 ? "ps" : "pd", width);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(function_of(call)), LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    LLVMTypeRef types[MAX_OPERANDS];
    LLVMGetParamTypes(LLVMGlobalGetValueType(intrinsic), types);

    LLVMValueRef operands[MAX_OPERANDS], zero = LLVMConstNull(types[0]);
    unsigned next = 0;
    for (; next < LLVMGetNumArgOperands(call); next++) {
        LLVMValueRef operand = LLVMGetOperand(call, next);
        operands[next] = scalar ? build_set_lane(builder, zero, 0, operand) : operand;
    }
    if (instruction->option) {
        operands[next] = integer_of(types[next], instruction->option);
        next++;
    }
    operands[next] = zero;
    operands[next + 1] = LLVMConstAllOnes(types[next + 1]);
    if (next + 2 < LLVMCountParams(intrinsic))
        operands[next + 2] = integer_of(types[next + 2], CURRENT_ROUNDING);
    LLVMValueRef result = build_call(builder, intrinsic, operands);
    replace_instruction(call, scalar ? build_get_lane(builder, result, 0) : result);
}

/* LLVM finds the instructions for this only if the vectors are no wider than a register. */
static void lower_mul_hi(LLVMBuilderRef builder, LLVMValueRef call)
{
    position_before(builder, call);
    LLVMTypeRef wide = integer_like(LLVMTypeOf(call), 64);
    LLVMValueRef product =
        LLVMBuildMul(builder, LLVMBuildZExt(builder, LLVMGetOperand(call, 0), wide, ""),
                     LLVMBuildZExt(builder, LLVMGetOperand(call, 1), wide, ""), "");
    LLVMValueRef high = LLVMBuildLShr(builder, product, integer_of(wide, 32), "");
    replace_instruction(call, LLVMBuildTrunc(builder, high, LLVMTypeOf(call), ""));
}

bool lower_avx512_calls(struct compilation *compilation)
{
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module) {
        const char *name = name_of(function);
        if (!LLVMIsDeclaration(function) || !skip_prefix(&name, AVX512_PREFIX))
            continue;
        while (g_str_has_prefix(name, "mul_hi") && LLVMGetFirstUse(function))
            lower_mul_hi(builder, LLVMGetUser(LLVMGetFirstUse(function)));
        for (size_t i = 0; i < ARRAY_LENGTH(instructions); i++) {
            while (g_str_has_prefix(name, instructions[i].name) && LLVMGetFirstUse(function))
                lower_call(builder, LLVMGetUser(LLVMGetFirstUse(function)), &instructions[i]);
        }
    }
    return true;
}
