#include "runtime/compiler/front/spirv_dot_products.h"

#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/ir/ir.h"

#include <string.h>

/* A scalar operand holds four packed bytes. */
static LLVMValueRef build_factor(LLVMBuilderRef builder, LLVMValueRef operand, unsigned lane,
                                 LLVMTypeRef type, bool is_signed)
{
    LLVMContextRef context = context_of(operand);
    if (!is_vector(LLVMTypeOf(operand)))
        operand = LLVMBuildBitCast(builder, operand,
                                   LLVMVectorType(LLVMInt8TypeInContext(context), 4), "");
    LLVMValueRef index = integer_of(LLVMInt32TypeInContext(context), lane);
    return LLVMBuildIntCast2(builder, LLVMBuildExtractElement(builder, operand, index, ""), type,
                             is_signed, "");
}

static bool has_fitting_types(LLVMValueRef function, LLVMTypeRef result, bool accumulates)
{
    if (LLVMCountParams(function) < (accumulates ? 3 : 2) ||
        LLVMGetTypeKind(result) != LLVMIntegerTypeKind)
        return false;
    LLVMTypeRef operand = LLVMTypeOf(LLVMGetParam(function, 0));
    return is_integer(element_type(operand)) &&
           (is_vector(operand) || element_bits(operand) == 32) &&
           LLVMTypeOf(LLVMGetParam(function, 1)) == operand &&
           (!accumulates || LLVMTypeOf(LLVMGetParam(function, 2)) == result);
}

void spirv_define_dot_product(LLVMValueRef function)
{
    g_autofree char *name = source_name(name_of(function));
    bool both_signed = g_str_has_prefix(name, "__spirv_SDot");
    bool first_signed = both_signed || g_str_has_prefix(name, "__spirv_SUDot");
    bool accumulates = strstr(name, "DotAccSat");
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (!(first_signed || g_str_has_prefix(name, "__spirv_UDot")) || !LLVMIsDeclaration(function) ||
        !has_fitting_types(function, type, accumulates))
        return;

    g_autoptr(LLVMBuilder) builder = builder_for(function);
    LLVMPositionBuilderAtEnd(builder,
                             LLVMAppendBasicBlockInContext(context_of(function), function, ""));
    LLVMValueRef a = LLVMGetParam(function, 0), b = LLVMGetParam(function, 1);
    LLVMValueRef sum = integer_of(type, 0);
    unsigned lanes = is_vector(LLVMTypeOf(a)) ? element_count(LLVMTypeOf(a)) : 4;
    for (unsigned lane = 0; lane < lanes; lane++) {
        LLVMValueRef left = build_factor(builder, a, lane, type, first_signed);
        LLVMValueRef right = build_factor(builder, b, lane, type, both_signed);
        sum = LLVMBuildAdd(builder, sum, LLVMBuildMul(builder, left, right, ""), "");
    }
    if (accumulates)
        sum = build_binary_intrinsic(builder, first_signed ? "sadd.sat" : "uadd.sat", sum,
                                     LLVMGetParam(function, 2));
    LLVMBuildRet(builder, sum);
    LLVMSetLinkage(function, LLVMInternalLinkage);
}
