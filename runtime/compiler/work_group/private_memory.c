/* Private memory is a table with a column, or slot, for each work-item that is under way. */
#include "runtime/compiler/work_group/body.h"

uint64_t reserve_private(struct body *body, uint64_t size, uint64_t alignment)
{
    uint64_t *used = &body->kernel->info.private_bytes;
    uint64_t place = round_up(*used, alignment);
    *used = place + size;
    return place;
}

LLVMValueRef build_private_address(LLVMBuilderRef builder, uint64_t place, uint64_t size)
{
    LLVMValueRef slot = parameter_at(builder, PARAMETER_SLOT);
    LLVMTypeRef type = LLVMTypeOf(slot);
    LLVMValueRef row = LLVMBuildMul(builder, parameter_at(builder, PARAMETER_SLOT_COUNT),
                                    integer_of(type, (int64_t)place), "");
    LLVMValueRef start =
        build_offset(builder, parameter_at(builder, PARAMETER_PRIVATE_MEMORY), row);
    return build_offset(builder, start,
                        LLVMBuildMul(builder, slot, integer_of(type, (int64_t)size), ""));
}

static void place_variable(struct body *body, LLVMBuilderRef builder, LLVMValueRef variable)
{
    uint64_t alignment = LLVMGetAlignment(variable);
    uint64_t size = LLVMABISizeOfType(layout_of(body->function), LLVMGetAllocatedType(variable)) *
                    LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
    size = round_up(size, alignment);
    position_before(builder, variable);
    replace_instruction(
        variable, build_private_address(builder, reserve_private(body, size, alignment), size));
}

void place_private_variables(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        if (LLVMIsAAllocaInst(instruction))
            g_ptr_array_add(variables, instruction);
        else if (calls_intrinsic(instruction, "lifetime"))
            LLVMInstructionEraseFromParent(instruction);
    }
    FOR_EACH (LLVMValueRef, variable, variables)
        place_variable(body, builder, variable);
}
