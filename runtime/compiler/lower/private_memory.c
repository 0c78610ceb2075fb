/* Private memory is a table with a column, or slot, for each work-item that is under way. */
#include "runtime/compiler/lower/lower.h"

/* No system grants this much, and times the largest group it still does not wrap. */
#define UNOBTAINABLE_BYTES (UINT64_MAX / 2 / KERNEL_MAX_LOCAL_SIZE)

uint64_t reserve_private(struct body *body, uint64_t size, uint64_t alignment)
{
    uint64_t *used = &body->private_bytes;
    uint64_t place = round_up(*used, alignment);
    *used = MIN(place + size, UNOBTAINABLE_BYTES);
    return place;
}

uint64_t reserve_column(struct body *body, uint64_t size)
{
    return reserve_private(body, size * (MAX_SUB_GROUP_SIZE / KERNEL_SLOT_MULTIPLE), size);
}

LLVMValueRef build_column_start(LLVMBuilderRef builder, LLVMValueRef memory,
                                LLVMValueRef slot_count, uint64_t place)
{
    return build_offset(
        builder, memory,
        LLVMBuildMul(builder, slot_count, integer_of(LLVMTypeOf(slot_count), (int64_t)place), ""));
}

LLVMValueRef build_private_address(LLVMBuilderRef builder, uint64_t place, uint64_t size)
{
    LLVMValueRef slot = parameter_at(builder, PARAMETER_SLOT);
    LLVMTypeRef type = LLVMTypeOf(slot);
    LLVMValueRef start =
        build_column_start(builder, parameter_at(builder, PARAMETER_PRIVATE_MEMORY),
                           parameter_at(builder, PARAMETER_SLOT_COUNT), place);
    return build_offset(builder, start,
                        LLVMBuildMul(builder, slot, integer_of(type, (int64_t)size), ""));
}

uint64_t variable_size(LLVMValueRef variable)
{
    return LLVMABISizeOfType(layout_of(function_of(variable)), LLVMGetAllocatedType(variable)) *
           LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
}

GPtrArray *take_variables(const struct body *body)
{
    GPtrArray *variables = g_ptr_array_new();
    g_autoptr(GPtrArray) functions = body_functions(body);
    FOR_EACH (LLVMValueRef, function, functions) {
        g_autoptr(GPtrArray) instructions = instructions_of(function);
        FOR_EACH (LLVMValueRef, instruction, instructions) {
            if (LLVMIsAAllocaInst(instruction))
                g_ptr_array_add(variables, instruction);
            else if (calls_intrinsic(instruction, "lifetime"))
                LLVMInstructionEraseFromParent(instruction);
        }
    }
    return variables;
}

/* There is no recursion, so a helper's variables have fixed places too. */
void place_private_variables(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) variables = take_variables(body);
    FOR_EACH (LLVMValueRef, variable, variables) {
        uint64_t alignment = LLVMGetAlignment(variable),
                 size = round_up(variable_size(variable), alignment);
        position_before(builder, variable);
        replace_instruction(
            variable, build_private_address(builder, reserve_private(body, size, alignment), size));
    }
}
