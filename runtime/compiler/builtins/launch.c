#include "runtime/compiler/builtins/launch.h"

#include "runtime/compiler/builtins/names.h"

LLVMValueRef build_launch(const struct compilation *compilation, LLVMBuilderRef builder)
{
    LLVMTypeRef type =
        LLVMFunctionType(LLVMPointerTypeInContext(compilation->context, 0), NULL, 0, false);
    LLVMValueRef function = LLVMGetNamedFunction(compilation->module, LAUNCH_FUNCTION_NAME);
    if (!function)
        function = LLVMAddFunction(compilation->module, LAUNCH_FUNCTION_NAME, type);
    return LLVMBuildCall2(builder, type, function, NULL, 0, "");
}
