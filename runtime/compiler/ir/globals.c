#include "runtime/compiler/ir/globals.h"

#include "runtime/compiler/ir/lanes.h"

static bool mentions_moved(const struct global_mover *mover, LLVMValueRef value)
{
    if (!LLVMIsAConstantExpr(value) && !LLVMIsAConstantVector(value))
        return LLVMIsAGlobalVariable(value) && mover->is_moved(value, mover->data);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (mentions_moved(mover, LLVMGetOperand(value, (unsigned)i)))
            return true;
    return false;
}

static LLVMValueRef build_constant(const struct global_mover *mover, LLVMBuilderRef builder,
                                   LLVMValueRef constant)
{
    if (!mentions_moved(mover, constant))
        return constant;
    if (LLVMIsAGlobalVariable(constant))
        return mover->build_address(builder, constant, mover->data);

    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    g_autofree LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = build_constant(mover, builder, LLVMGetOperand(constant, i));
    if (LLVMIsAConstantVector(constant))
        return build_concatenation(builder, operands, count);
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), operands[0],
                             operands + 1, count - 1, "");
    return count == 1 ? LLVMBuildCast(builder, opcode, operands[0], LLVMTypeOf(constant), "")
                      : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
}

void move_globals(LLVMValueRef function, const struct global_mover *mover)
{
    g_autoptr(LLVMBuilder) builder = builder_for(function);
    g_autoptr(GHashTable) built = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = instructions_of(function);
    LLVMPositionBuilderBefore(builder, instructions->pdata[0]);
    FOR_EACH (LLVMValueRef, instruction, instructions) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, i);
            if (!mentions_moved(mover, operand))
                continue;
            if (!g_hash_table_contains(built, operand))
                g_hash_table_insert(built, operand, build_constant(mover, builder, operand));
            LLVMSetOperand(instruction, i, g_hash_table_lookup(built, operand));
        }
    }
}
