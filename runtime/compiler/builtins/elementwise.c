/* The math, integer, common and relational functions, from their scalar forms in the library. */
#include "runtime/compiler/builtins/vector_form.h"

static bool is_comparison(const char *name)
{
    return g_str_has_prefix(name, "is") || g_str_equal(name, "signbit");
}

LLVMValueRef build_elementwise(struct overload *overload, const char *prefix)
{
    const struct signature *signature = &overload->signature;
    unsigned lanes = element_count(overload->result_type);
    for (unsigned i = 0; i < signature->count; i++) {
        if (signature->parameters[i].lanes != 1 && signature->parameters[i].lanes != lanes)
            return NULL;
    }
    g_autofree char *symbol = signature_scalar_symbol(signature, prefix);
    LLVMValueRef scalar = library_function(overload->library, symbol);
    if (!scalar)
        return NULL;

    const struct parameter *last = &signature->parameters[signature->count - 1];
    LLVMValueRef result =
        last->pointer ? build_lane_calls(overload->builder, scalar, overload->arguments, lanes,
                                         type_of_letter(overload->context, last->element))
                      : build_vector_call(overload->builder, scalar, overload->arguments, lanes);
    if (lanes > 1 && is_comparison(signature->name)) {
        LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(result));
        LLVMValueRef holds = LLVMBuildICmp(overload->builder, LLVMIntNE, result, zero, "");
        result = LLVMBuildSExt(overload->builder, holds, overload->result_type, "");
    }
    return result;
}

bool write_elementwise(struct overload *overload)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(overload->builder));
    if (overload->library->compilation->relaxed_math)
        overload->result = build_elementwise(overload, "relaxed_");
    /* The library has the scalar forms, and every overload of the geometric functions. */
    if (!overload->result && !library_function(overload->library, name_of(function)))
        overload->result = build_elementwise(overload, "");
    return overload->result != NULL;
}
