#include "runtime/compiler/lower/lower.h"

#include "runtime/compiler/ir/lanes.h"

struct placement {
    struct body *body;
    LLVMBuilderRef builder;
    GHashTable *offsets; /* of the variables met so far */
};

static bool is_local_variable(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == LOCAL_ADDRESS_SPACE;
}

static bool mentions_local_variable(LLVMValueRef value)
{
    if (!LLVMIsAConstantExpr(value) && !LLVMIsAConstantVector(value))
        return is_local_variable(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (mentions_local_variable(LLVMGetOperand(value, (unsigned)i)))
            return true;
    return false;
}

static LLVMValueRef build_address(struct placement *placement, LLVMValueRef variable)
{
    void *offset;
    if (!g_hash_table_lookup_extended(placement->offsets, variable, NULL, &offset)) {
        uint64_t size = LLVMABISizeOfType(layout_of(placement->body->function),
                                          LLVMGlobalGetValueType(variable));
        /* Vectors of an array then keep to their cache lines. */
        uint64_t alignment =
            max_u64(LLVMGetAlignment(variable), size >= CACHE_LINE ? CACHE_LINE : 1);
        uint64_t *used = &placement->body->local_bytes;
        offset = GSIZE_TO_POINTER(round_up(*used, alignment));
        *used = GPOINTER_TO_SIZE(offset) + size;
        g_hash_table_insert(placement->offsets, variable, offset);
    }
    LLVMBuilderRef builder = placement->builder;
    LLVMValueRef memory = LLVMBuildAddrSpaceCast(
        builder, parameter_at(builder, PARAMETER_LOCAL_MEMORY), LLVMTypeOf(variable), "");
    return build_constant_offset(builder, memory, (int64_t)GPOINTER_TO_SIZE(offset));
}

/* Builds, as instructions, a constant that is one no longer. */
static LLVMValueRef build_constant(struct placement *placement, LLVMValueRef constant)
{
    if (!mentions_local_variable(constant))
        return constant;
    if (is_local_variable(constant))
        return build_address(placement, constant);

    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    g_autofree LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = build_constant(placement, LLVMGetOperand(constant, i));
    if (LLVMIsAConstantVector(constant))
        return build_concatenation(placement->builder, operands, count);
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(placement->builder, LLVMGetGEPSourceElementType(constant), operands[0],
                             operands + 1, count - 1, "");
    return count == 1
               ? LLVMBuildCast(placement->builder, opcode, operands[0], LLVMTypeOf(constant), "")
               : LLVMBuildBinOp(placement->builder, opcode, operands[0], operands[1], "");
}

void place_local_variables(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) built = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = instructions_of(body->function);
    struct placement placement = {body, builder, offsets};
    LLVMPositionBuilderBefore(builder, instructions->pdata[0]);

    body->local_bytes = 0;
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, i);
            if (!mentions_local_variable(operand))
                continue;
            if (!g_hash_table_contains(built, operand))
                g_hash_table_insert(built, operand, build_constant(&placement, operand));
            LLVMSetOperand(instruction, i, g_hash_table_lookup(built, operand));
        }
    }
}
