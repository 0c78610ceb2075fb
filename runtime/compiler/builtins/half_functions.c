/* The math, common, relational and geometric functions of halves, from those of floats. */
#include "runtime/compiler/builtins/overload.h"

/* These work on a half's bits. */
static LLVMValueRef build_bitwise(struct overload *overload)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMTypeRef type = integer_like(overload->result_type, 16);
    LLVMValueRef *arguments = overload->arguments;
    if (overload_is(overload, "nan", 1))
        return LLVMBuildOr(builder, arguments[0], integer_of(type, 0x7e00), "");
    if (!overload_is(overload, "bitselect", 3))
        return NULL;
    LLVMValueRef bits[3];
    for (unsigned i = 0; i < ARRAY_LENGTH(bits); i++)
        bits[i] = LLVMBuildBitCast(builder, arguments[i], type, "");
    LLVMValueRef changes = LLVMBuildXor(builder, bits[0], bits[1], "");
    return LLVMBuildXor(builder, bits[0], LLVMBuildAnd(builder, changes, bits[2], ""), "");
}

/* The library has the scalar forms for floats, and every overload of the geometric functions. */
static LLVMValueRef build_whole_call(struct overload *floats)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(floats->builder));
    g_autoptr(GString) symbol = g_string_new(name_of(function));
    g_string_replace(symbol, "Dh", "f", 0);
    LLVMValueRef whole = library_function(floats->library, symbol->str);
    return whole ? build_call(floats->builder, whole, floats->arguments) : NULL;
}

/* Returns false if the builtin takes no half. A second result is sent to a variable. */
static bool change_to_floats(struct overload *overload)
{
    bool changed = false;
    for (unsigned i = 0; i < overload->signature.count; i++) {
        struct parameter *parameter = &overload->signature.parameters[i];
        LLVMValueRef *argument = &overload->arguments[i];
        if (parameter->element != ELEMENT_HALF)
            continue;
        parameter->element = 'f';
        LLVMTypeRef type = with_lanes(LLVMFloatTypeInContext(overload->context), parameter->lanes);
        *argument = parameter->pointer ? LLVMBuildAlloca(overload->builder, type, "")
                                       : LLVMBuildFPExt(overload->builder, *argument, type, "");
        changed = true;
    }
    if (is_half(overload->result_type))
        overload->result_type = float_like(overload->result_type);
    return changed;
}

bool write_half_function(struct overload *overload)
{
    LLVMBuilderRef builder = overload->builder;
    LLVMTypeRef type = overload->result_type;
    LLVMValueRef bits = is_half(type) ? build_bitwise(overload) : NULL;
    if (bits) {
        overload->result = LLVMBuildBitCast(builder, bits, type, "");
        return true;
    }

    struct overload floats = *overload;
    if (!change_to_floats(&floats))
        return false;
    LLVMValueRef result = build_elementwise(&floats, "for_half_") ?: build_whole_call(&floats);
    if (!result)
        result = build_elementwise(&floats, "");
    if (!result)
        return false;
    unsigned last = floats.signature.count - 1;
    if (LLVMIsAAllocaInst(floats.arguments[last])) {
        LLVMValueRef second = build_read(builder, floats.arguments[last]);
        second = LLVMBuildFPTrunc(builder, second, type, "");
        LLVMSetAlignment(LLVMBuildStore(builder, second, overload->arguments[last]), 2);
    }
    overload->result = is_half(type) ? LLVMBuildFPTrunc(builder, result, type, "") : result;
    return true;
}
