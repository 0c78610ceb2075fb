#include "runtime/compiler/ir/ir.h"

#include <string.h>

void *new_array(size_t count, size_t size)
{
    return g_malloc0_n(count, size);
}

void position_before(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void position_after(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    while (LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    LLVMPositionBuilderBefore(builder, next);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void position_for_operand(LLVMBuilderRef builder, LLVMValueRef user, unsigned operand)
{
    position_before(builder, LLVMIsAPHINode(user)
                                 ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand))
                                 : user);
}

/* A phi must take one value from a block that it lists twice. */
static bool shares_source(LLVMValueRef user, unsigned operand, unsigned other)
{
    return !LLVMIsAPHINode(user) ||
           LLVMGetIncomingBlock(user, operand) == LLVMGetIncomingBlock(user, other);
}

void rebuild_at_uses(LLVMValueRef value,
                     LLVMValueRef (*make)(LLVMBuilderRef builder, LLVMValueRef value, void *data),
                     void *data)
{
    g_autoptr(LLVMBuilder) builder = builder_for(value);
    g_autoptr(GPtrArray) users = users_of(value);
    FOR_EACH (LLVMValueRef, user, users) {
        unsigned count = (unsigned)LLVMGetNumOperands(user);
        for (unsigned i = 0; i < count; i++) {
            if (LLVMGetOperand(user, i) != value)
                continue;
            position_for_operand(builder, user, i);
            LLVMValueRef rebuilt = make(builder, value, data);
            for (unsigned j = i; j < count; j++)
                if (LLVMGetOperand(user, j) == value && shares_source(user, i, j))
                    LLVMSetOperand(user, j, rebuilt);
        }
    }
}

void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMBasicBlockRef split_block_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context_of(instruction), tail, "");
    g_autoptr(GPtrArray) branches = users_of(LLVMBasicBlockAsValue(tail));
    FOR_EACH (LLVMValueRef, branch, branches)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail)
                LLVMSetSuccessor(branch, i, head);

    g_autoptr(LLVMBuilder) builder = builder_for(instruction);
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMBuildBr(builder, tail);
    return head;
}

static LLVMValueRef function_built(LLVMBuilderRef builder)
{
    return LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
}

LLVMBasicBlockRef append_block(LLVMBuilderRef builder, const char *name)
{
    LLVMValueRef function = function_built(builder);
    return LLVMAppendBasicBlockInContext(context_of(function), function, name);
}

LLVMValueRef build_variable(LLVMBuilderRef builder, LLVMTypeRef type)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_built(builder));
    g_autoptr(LLVMBuilder) top = builder_for(LLVMBasicBlockAsValue(entry));
    LLVMPositionBuilder(top, entry, LLVMGetFirstInstruction(entry));
    return LLVMBuildAlloca(top, type, "");
}

LLVMValueRef build_read(LLVMBuilderRef builder, LLVMValueRef variable)
{
    return LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, "");
}

LLVMValueRef build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context_of(pointer)), pointer, &bytes, 1,
                         "");
}

LLVMValueRef build_constant_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t bytes)
{
    LLVMTypeRef size_type = LLVMInt64TypeInContext(context_of(pointer));
    return bytes ? build_offset(builder, pointer, integer_of(size_type, bytes)) : pointer;
}

LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                             unsigned type_count, LLVMValueRef *arguments, unsigned count)
{
    g_autofree char *whole_name = g_strconcat("llvm.", name, NULL);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(function_built(builder)),
        LLVMLookupIntrinsicID(whole_name, strlen(whole_name)), types, type_count);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic, arguments, count,
                          "");
}

LLVMValueRef build_binary_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef left,
                                    LLVMValueRef right)
{
    LLVMTypeRef type = LLVMTypeOf(left);
    return build_intrinsic(builder, name, &type, 1, (LLVMValueRef[]){left, right}, 2);
}

LLVMValueRef build_concealed(LLVMBuilderRef builder, LLVMValueRef value)
{
    static const char same_register[] = "=r,0";
    LLVMTypeRef type = LLVMTypeOf(value), signature = LLVMFunctionType(type, &type, 1, false);
    if (LLVMIsAConstant(value) || !(is_integer(type) || is_pointer(type)))
        return value;
    LLVMValueRef nothing = LLVMGetInlineAsm(signature, "", 0, same_register, strlen(same_register),
                                            true, false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, signature, nothing, &value, 1, "");
}

void build_likely_branch(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef likely,
                         LLVMBasicBlockRef unlikely)
{
    LLVMContextRef context = context_of(condition);
    LLVMTypeRef type = LLVMInt32TypeInContext(context);
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(integer_of(type, 200)), LLVMValueAsMetadata(integer_of(type, 1))};
    set_metadata(LLVMBuildCondBr(builder, condition, likely, unlikely), "prof",
                 LLVMMDNodeInContext2(context, weights, ARRAY_LENGTH(weights)));
}

struct choice choice_open(LLVMBuilderRef builder, LLVMValueRef condition)
{
    LLVMBasicBlockRef first = append_block(builder, "quick");
    struct choice choice = {.otherwise = append_block(builder, "slow"),
                            .after = append_block(builder, "chosen")};
    LLVMBuildCondBr(builder, condition, first, choice.otherwise);
    LLVMPositionBuilderAtEnd(builder, first);
    return choice;
}

void choice_end_way(LLVMBuilderRef builder, struct choice *choice, unsigned way,
                    LLVMValueRef result)
{
    choice->results[way] = result;
    choice->ends[way] = LLVMGetInsertBlock(builder);
    LLVMBuildBr(builder, choice->after);
    LLVMPositionBuilderAtEnd(builder, way ? choice->after : choice->otherwise);
}

LLVMValueRef choice_close(LLVMBuilderRef builder, struct choice *choice, LLVMValueRef result)
{
    choice_end_way(builder, choice, 1, result);
    if (!result)
        return NULL;
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(result), "");
    LLVMAddIncoming(phi, choice->results, choice->ends, 2);
    return phi;
}

void set_loop_hints(LLVMValueRef branch, const struct loop_hint *hints, size_t count)
{
    LLVMContextRef context = context_of(branch);
    LLVMMetadataRef *operands = g_newa(LLVMMetadataRef, count + 1);
    /* A loop's node starts with itself. */
    operands[0] = LLVMTemporaryMDNode(context, NULL, 0);
    for (size_t i = 0; i < count; i++) {
        LLVMMetadataRef hint[] = {
            LLVMMDStringInContext2(context, hints[i].name, strlen(hints[i].name)),
            LLVMValueAsMetadata(integer_of(LLVMInt32TypeInContext(context), hints[i].value))};
        operands[i + 1] = LLVMMDNodeInContext2(context, hint, ARRAY_LENGTH(hint));
    }
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, operands, count + 1);
    LLVMMetadataReplaceAllUsesWith(operands[0], loop);
    set_metadata(branch, "llvm.loop", loop);
}

struct counted_loop loop_open(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef end,
                              uint64_t step)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef header = append_block(builder, "loop");
    LLVMBuildBr(builder, header);
    LLVMPositionBuilderAtEnd(builder, header);
    LLVMValueRef index = LLVMBuildPhi(builder, LLVMTypeOf(first), "index");
    LLVMAddIncoming(index, &first, &before, 1);
    return (struct counted_loop){index, end, step};
}

void loop_close(LLVMBuilderRef builder, const struct counted_loop *loop)
{
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef after = append_block(builder, "after");
    LLVMValueRef step = integer_of(LLVMTypeOf(loop->index), (int64_t)loop->step);
    LLVMValueRef next = LLVMBuildNUWAdd(builder, loop->index, step, "");
    LLVMAddIncoming(loop->index, &next, &latch, 1);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, loop->end, ""),
                    LLVMGetInstructionParent(loop->index), after);
    LLVMPositionBuilderAtEnd(builder, after);
}

static void map_operands(LLVMValueRef instruction, GHashTable *copies)
{
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef copy = g_hash_table_lookup(copies, LLVMGetOperand(instruction, i));
        if (copy)
            LLVMSetOperand(instruction, i, copy);
    }
}

LLVMValueRef clone_instruction(LLVMBuilderRef builder, LLVMValueRef instruction, GHashTable *copies)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    LLVMInsertIntoBuilder(builder, copy);
    if (LLVMInstructionGetDebugLoc(instruction))
        LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(instruction));
    if (copies)
        map_operands(copy, copies);
    return copy;
}

static void copy_incoming(LLVMValueRef phi, GHashTable *copies, GHashTable *cloned_blocks)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef source = g_hash_table_lookup(cloned_blocks, LLVMGetIncomingBlock(phi, i));
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (source)
            LLVMAddIncoming(g_hash_table_lookup(copies, phi), &value, &source, 1);
    }
}

void clone_blocks(LLVMBuilderRef builder, const GPtrArray *blocks, GHashTable *copies,
                  LLVMBasicBlockRef after)
{
    g_autoptr(GHashTable) cloned_blocks = g_hash_table_new(NULL, NULL);
    FOR_EACH (LLVMBasicBlockRef, block, blocks) {
        LLVMBasicBlockRef copy = append_block(builder, "");
        g_hash_table_insert(cloned_blocks, block, copy);
        g_hash_table_insert(copies, LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(copy));
        LLVMPositionBuilderAtEnd(builder, copy);
        FOR_EACH_INSTRUCTION (instruction, block)
            g_hash_table_insert(copies, instruction,
                                LLVMIsAPHINode(instruction)
                                    ? LLVMBuildPhi(builder, LLVMTypeOf(instruction), "")
                                : LLVMIsAReturnInst(instruction) && after
                                    ? LLVMBuildBr(builder, after)
                                    : clone_instruction(builder, instruction, NULL));
    }
    FOR_EACH (LLVMBasicBlockRef, block, blocks) {
        FOR_EACH_PHI (phi, block)
            copy_incoming(phi, copies, cloned_blocks);
        FOR_EACH_INSTRUCTION (instruction, block)
            map_operands(g_hash_table_lookup(copies, instruction), copies);
    }
}

static void branch_to_clone(LLVMBuilderRef builder, LLVMValueRef function,
                            const LLVMValueRef *arguments, LLVMBasicBlockRef after)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        g_hash_table_insert(copies, LLVMGetParam(function, i), arguments[i]);
    FOR_EACH_BLOCK (block, function)
        g_ptr_array_add(blocks, block);

    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    clone_blocks(builder, blocks, copies, after);
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMBuildBr(builder, g_hash_table_lookup(copies, blocks->pdata[0]));
}

void clone_into(LLVMBuilderRef builder, LLVMValueRef function, const LLVMValueRef *arguments)
{
    branch_to_clone(builder, function, arguments, NULL);
}

void clone_function(LLVMBuilderRef builder, LLVMValueRef function, const LLVMValueRef *arguments)
{
    LLVMBasicBlockRef after = append_block(builder, "after");
    branch_to_clone(builder, function, arguments, after);
    LLVMPositionBuilderAtEnd(builder, after);
}
