/* The math, integer, common and relational functions, from their scalar forms in the library. */
#include "runtime/compiler/builtins/overload.h"

static LLVMValueRef scalar_form(struct overload *overload, const char *prefix)
{
    g_autofree char *symbol = signature_scalar_symbol(&overload->signature, prefix);
    return library_function(overload->library, symbol);
}

static bool is_comparison(const char *name)
{
    return g_str_has_prefix(name, "is") || g_str_equal(name, "signbit");
}

bool write_elementwise(struct overload *overload)
{
    const struct signature *signature = &overload->signature;
    LLVMValueRef scalar = NULL;
    if (overload->library->compilation->relaxed_math)
        scalar = scalar_form(overload, "relaxed_");
    if (!scalar)
        scalar = scalar_form(overload, "");
    if (!scalar || scalar == LLVMGetBasicBlockParent(LLVMGetInsertBlock(overload->builder)))
        return false;

    /* Geometric functions mix their lanes, and the library has each of their overloads. */
    unsigned lanes = element_count(overload->result_type);
    for (unsigned i = 0; i < signature->count; i++) {
        if (signature->parameters[i].lanes > lanes)
            return false;
    }
    if (g_str_has_suffix(signature->name, "normalize"))
        return false;

    const struct parameter *last = &signature->parameters[signature->count - 1];
    LLVMTypeRef written = last->pointer ? type_of_letter(overload->context, last->element) : NULL;
    LLVMValueRef result = build_lanewise(overload, scalar, overload->arguments, lanes, written);
    if (lanes > 1 && is_comparison(signature->name)) {
        LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(result));
        LLVMValueRef holds = LLVMBuildICmp(overload->builder, LLVMIntNE, result, zero, "");
        result = LLVMBuildSExt(overload->builder, holds, overload->result_type, "");
    }
    overload->result = result;
    return true;
}
