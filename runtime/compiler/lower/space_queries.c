/* A generic pointer is a plain address. A worker's private memory follows its local memory, and all
 * else is global. */
#include "runtime/compiler/lower/space_queries.h"

#include "runtime/compiler/builtins/address_spaces.h"

static LLVMValueRef build_address(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    return LLVMBuildPtrToInt(builder, pointer, LLVMInt64TypeInContext(context_of(pointer)), "");
}

/* A pointer just past the end of an object counts as inside it. */
static LLVMValueRef build_space(const struct body *body, LLVMBuilderRef builder, LLVMValueRef query)
{
    LLVMValueRef address = build_address(builder, LLVMGetOperand(query, 0));
    LLVMValueRef local = build_address(builder, parameter_at(builder, PARAMETER_LOCAL_MEMORY));
    LLVMValueRef private = build_address(builder, parameter_at(builder, PARAMETER_PRIVATE_MEMORY));
    LLVMValueRef private_bytes =
        LLVMBuildMul(builder, parameter_at(builder, PARAMETER_SLOT_COUNT),
                     integer_of(LLVMTypeOf(address), (int64_t)body->private_bytes), "");
    LLVMValueRef is_local =
        LLVMBuildICmp(builder, LLVMIntULT, LLVMBuildSub(builder, address, local, ""),
                      LLVMBuildSub(builder, private, local, ""), "");
    LLVMValueRef is_private = LLVMBuildICmp(
        builder, LLVMIntULE, LLVMBuildSub(builder, address, private, ""), private_bytes, "");
    LLVMTypeRef type = LLVMTypeOf(query);
    LLVMValueRef other =
        LLVMBuildSelect(builder, is_private, integer_of(type, PRIVATE_ADDRESS_SPACE),
                        integer_of(type, GLOBAL_ADDRESS_SPACE), "");
    return LLVMBuildSelect(builder, is_local, integer_of(type, LOCAL_ADDRESS_SPACE), other, "");
}

void answer_space_queries(struct body *body)
{
    LLVMValueRef query = LLVMGetNamedFunction(body->compilation->module, SPACE_QUERY_NAME);
    if (!query || !LLVMGetFirstUse(query))
        return;
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) functions = body_functions(body);
    FOR_EACH (LLVMValueRef, function, functions) {
        g_autoptr(GPtrArray) instructions = instructions_of(function);
        FOR_EACH (LLVMValueRef, call, instructions) {
            if (calls_helper(call)) {
                LLVMSetOperand(call, PARAMETER_LOCAL_MEMORY,
                               LLVMGetParam(function, PARAMETER_LOCAL_MEMORY));
            } else if (LLVMIsACallInst(call) && LLVMGetCalledValue(call) == query) {
                position_before(builder, call);
                replace_instruction(call, build_space(body, builder, call));
            }
        }
    }
}
