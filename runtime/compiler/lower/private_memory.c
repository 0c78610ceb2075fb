/* Private memory is a table with a column, or slot, for each work-item that is under way. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/lower/lower.h"

#include "runtime/compiler/ir/lanes.h"

/* No system grants this much, and times the largest group it still does not wrap. */
#define UNOBTAINABLE_BYTES (UINT64_MAX / 2 / KERNEL_MAX_LOCAL_SIZE)

uint64_t reserve_private(struct body *body, uint64_t size, uint64_t alignment)
{
    uint64_t *used = &body->private_bytes;
    uint64_t place = round_up(*used, alignment);
    *used = MIN(place + size, UNOBTAINABLE_BYTES);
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

static bool is_derived_pointer(LLVMValueRef value)
{
    return LLVMIsAGetElementPtrInst(value) || LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

/* Lists the pointers into a variable, and all else that uses them. Fails if one may point
 * elsewhere. */
static bool find_uses(LLVMValueRef variable, GPtrArray *pointers, GPtrArray *accesses)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(pointers, variable);
    FOR_EACH (LLVMValueRef, pointer, pointers) {
        if (underlying_pointer(pointer) != variable)
            return false;
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer)
                return false;
            if (g_hash_table_add(seen, user))
                g_ptr_array_add(is_derived_pointer(user) ? pointers : accesses, user);
            else if (!is_derived_pointer(user))
                return false;
        }
    }
    return true;
}

static bool is_block_operation(LLVMValueRef instruction)
{
    return calls_intrinsic(instruction, "memset") || calls_intrinsic(instruction, "memcpy");
}

static uint64_t block_length(LLVMValueRef call)
{
    int64_t length;
    return constant_value(LLVMGetOperand(call, 2), &length) ? (uint64_t)length : 0;
}

static uint64_t block_alignment(LLVMValueRef call, LLVMValueRef variable)
{
    unsigned operand = underlying_pointer(LLVMGetOperand(call, 0)) == variable ? 0 : 1;
    LLVMAttributeRef alignment = find_attribute(call, operand + 1, "align");
    return alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
}

/* The one size of whole, aligned elements in which the variable is used, or 0. */
static uint64_t element_size(LLVMValueRef variable, const GPtrArray *accesses)
{
    uint64_t size = 0;
    FOR_EACH (LLVMValueRef, access, accesses) {
        if (is_block_operation(access))
            continue;
        if (!is_plain_access(access))
            return 0;
        uint64_t own = LLVMABISizeOfType(layout_of(function_of(variable)), accessed_type(access));
        if ((size && own != size) || LLVMGetAlignment(access) < own || (own & (own - 1)))
            return 0;
        size = own;
    }
    FOR_EACH (LLVMValueRef, call, accesses)
        if (size && is_block_operation(call) &&
            (!block_length(call) || block_length(call) % size ||
             block_alignment(call, variable) < size))
            return 0;
    return size;
}

/* Turns a memset or memcpy into a loop, and gives its access to the variable. */
static LLVMValueRef expand_block_operation(LLVMBuilderRef builder, LLVMValueRef call,
                                           LLVMValueRef variable, uint64_t size)
{
    LLVMContextRef context = context_of(call);
    LLVMTypeRef index = LLVMInt64TypeInContext(context);
    LLVMTypeRef word = LLVMIntTypeInContext(context, (unsigned)MIN(size, 8) * 8);
    LLVMTypeRef type = size > 8 ? LLVMVectorType(word, (unsigned)size / 8) : word;
    bool is_written = underlying_pointer(LLVMGetOperand(call, 0)) == variable;
    LLVMBasicBlockRef head = split_block_before(call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    position_before(builder, call);
    LLVMPositionBuilderAtEnd(builder, head);

    struct counted_loop loop = loop_open(builder, integer_of(index, 0),
                                         integer_of(index, (int64_t)block_length(call)), size);
    LLVMValueRef source = LLVMGetOperand(call, 1), value;
    if (is_pointer(LLVMTypeOf(source))) {
        value = LLVMBuildLoad2(builder, type, build_offset(builder, source, loop.index), "");
        LLVMSetAlignment(value, is_written ? 1 : (unsigned)size);
    } else {
        value = LLVMBuildBitCast(builder, build_repeat(builder, source, (unsigned)size), type, "");
    }
    LLVMValueRef store =
        LLVMBuildStore(builder, value, build_offset(builder, LLVMGetOperand(call, 0), loop.index));
    LLVMSetAlignment(store, is_written ? (unsigned)size : 1);
    loop_close(builder, &loop);
    LLVMBuildBr(builder, LLVMGetInstructionParent(call));
    LLVMInstructionEraseFromParent(call);
    return is_written ? store : value;
}

/* Gives each element of an array a row of its own, so that work-items which use the same element
 * use consecutive addresses. Pointers into the array become offsets from null. */
static bool interleave_variable(struct body *body, LLVMBuilderRef builder, LLVMValueRef variable,
                                uint64_t bytes)
{
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    uint64_t size = find_uses(variable, pointers, accesses) ? element_size(variable, accesses) : 0;
    if (!size)
        return false;
    position_before(builder, variable);
    LLVMValueRef start =
        build_private_address(builder, reserve_private(body, round_up(bytes, size), size), size);
    LLVMValueRef slots = parameter_at(builder, PARAMETER_SLOT_COUNT);
    FOR_EACH (LLVMValueRef, use, accesses) {
        LLVMValueRef access =
            is_block_operation(use) ? expand_block_operation(builder, use, variable, size) : use;
        position_before(builder, access);
        LLVMValueRef offset =
            LLVMBuildPtrToInt(builder, accessed_address(access), LLVMTypeOf(slots), "");
        LLVMSetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0,
                       build_offset(builder, start, LLVMBuildMul(builder, offset, slots, "")));
        LLVMSetAlignment(access, (unsigned)size);
    }
    FOR_EACH (LLVMValueRef, pointer, pointers)
        if (LLVMIsAGetElementPtrInst(pointer))
            LLVMGEPSetNoWrapFlags(pointer, 0);
    replace_instruction(variable, LLVMConstNull(LLVMTypeOf(variable)));
    return true;
}

static void place_variable(struct body *body, LLVMBuilderRef builder, LLVMValueRef variable)
{
    uint64_t alignment = LLVMGetAlignment(variable);
    uint64_t size = LLVMABISizeOfType(layout_of(body->function), LLVMGetAllocatedType(variable)) *
                    LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
    if (body->vectorises && interleave_variable(body, builder, variable, size))
        return;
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
