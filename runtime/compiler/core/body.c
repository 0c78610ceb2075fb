#include "runtime/compiler/core/body.h"

struct helper *called_helper(const struct body *body, LLVMValueRef instruction)
{
    if (!calls_helper(instruction))
        return NULL;
    FOR_EACH (struct helper *, helper, body->helpers)
        if (helper->function == LLVMGetCalledValue(instruction))
            return helper;
    return NULL;
}

bool has_helper_calls(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (calls_helper(instruction))
                return true;
    return false;
}

GPtrArray *body_functions(const struct body *body)
{
    GPtrArray *functions = g_ptr_array_new();
    g_ptr_array_add(functions, body->function);
    FOR_EACH (const struct helper *, helper, body->helpers)
        g_ptr_array_add(functions, helper->function);
    return functions;
}
