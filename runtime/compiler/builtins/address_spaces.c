#include "runtime/compiler/builtins/address_spaces.h"

#include "runtime/compiler/builtins/overload.h"

/* OpenCL C's cl_mem_fence_flags. */
enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 };

bool is_space_conversion(const char *symbol)
{
    static const char *const symbols[] = {"__to_global", "__to_local", "__to_private", NULL};
    return g_strv_contains(symbols, symbol);
}

static LLVMValueRef build_points_into(LLVMBuilderRef builder, LLVMValueRef pointer, unsigned space)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetParamParent(pointer));
    LLVMTypeRef number = LLVMInt32TypeInContext(context_of(pointer));
    LLVMValueRef query = LLVMGetNamedFunction(module, SPACE_QUERY_NAME);
    if (!query) {
        LLVMTypeRef parameter = LLVMTypeOf(pointer);
        query = LLVMAddFunction(module, SPACE_QUERY_NAME,
                                LLVMFunctionType(number, &parameter, 1, false));
        add_attribute(query, LLVMAttributeFunctionIndex, "memory", 0);
        add_attribute(query, LLVMAttributeFunctionIndex, "nounwind", 0);
        add_attribute(query, LLVMAttributeFunctionIndex, "willreturn", 0);
    }
    return LLVMBuildICmp(builder, LLVMIntEQ, build_call(builder, query, &pointer),
                         integer_of(number, space), "");
}

static LLVMValueRef build_result(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMTypeRef type)
{
    if (!is_pointer(type))
        return LLVMBuildSelect(builder, build_points_into(builder, pointer, LOCAL_ADDRESS_SPACE),
                               integer_of(type, LOCAL_FENCE), integer_of(type, GLOBAL_FENCE), "");
    LLVMValueRef fits = build_points_into(builder, pointer, LLVMGetPointerAddressSpace(type));
    return LLVMBuildSelect(builder, fits, LLVMBuildAddrSpaceCast(builder, pointer, type, ""),
                           LLVMConstNull(type), "");
}

static bool is_get_fence(const char *symbol)
{
    return g_str_equal(symbol, "_Z9get_fencePU3AS4v") ||
           g_str_equal(symbol, "_Z9get_fencePU3AS4Kv");
}

void define_space_builtins(struct compilation *compilation)
{
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module) {
        const char *symbol = name_of(function);
        if (!LLVMIsDeclaration(function) || LLVMCountParams(function) != 1 ||
            !(is_space_conversion(symbol) || is_get_fence(symbol)))
            continue;
        LLVMPositionBuilderAtEnd(builder,
                                 LLVMAppendBasicBlockInContext(compilation->context, function, ""));
        LLVMBuildRet(builder,
                     build_result(builder, LLVMGetParam(function, 0), result_type_of(function)));
        LLVMGlobalClearMetadata(function);
        make_builtin(function);
    }
}
