/* Finds the generic pointers that can point into only one address space, and gives their accesses
 * pointers of that space, by which later passes go. A pointer that was loaded from memory or made
 * from an integer stays generic, as does one that has sources in several spaces. */
#include "runtime/compiler/builtins/address_spaces.h"
#include "runtime/compiler/optimise/optimise.h"

/* The space of a null pointer, and of one whose sources have not been seen yet. */
enum { ANY_SPACE = UINT8_MAX };

struct inference {
    LLVMBuilderRef builder;
    GHashTable *spaces; /* of the generic instructions and parameters; absent for ANY_SPACE */
    GHashTable *twins;  /* the same addresses, as pointers of those spaces */
};

static bool is_generic(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
           LLVMGetPointerAddressSpace(type) == GENERIC_ADDRESS_SPACE;
}

static LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static unsigned meet(unsigned a, unsigned b)
{
    return a == ANY_SPACE ? b : b == ANY_SPACE || a == b ? a : GENERIC_ADDRESS_SPACE;
}

static unsigned derive_space(const struct inference *inference, LLVMValueRef pointer);

static unsigned space_of(const struct inference *inference, LLVMValueRef pointer)
{
    if (LLVMIsUndef(pointer) || LLVMIsNull(pointer))
        return ANY_SPACE;
    if (!is_generic(pointer))
        return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    if (LLVMIsAConstant(pointer))
        return derive_space(inference, pointer);
    void *space;
    return g_hash_table_lookup_extended(inference->spaces, pointer, NULL, &space)
               ? GPOINTER_TO_UINT(space)
               : ANY_SPACE;
}

static unsigned derive_space(const struct inference *inference, LLVMValueRef pointer)
{
    unsigned space = ANY_SPACE;
    if (LLVMIsAArgument(pointer)) {
        FOR_EACH_USE (use, LLVMGetParamParent(pointer)) {
            LLVMValueRef call = LLVMGetUser(use);
            if (!calls_helper(call) || LLVMGetCalledValue(call) != LLVMGetParamParent(pointer))
                return GENERIC_ADDRESS_SPACE;
            space =
                meet(space, space_of(inference, LLVMGetOperand(call, parameter_index(pointer))));
        }
        return space;
    }
    switch (opcode_of(pointer)) {
    case LLVMAddrSpaceCast:
        return space_of(inference, LLVMGetOperand(pointer, 0));
    case LLVMGetElementPtr:
        /* An offset from null is an address made from an integer. */
        space = space_of(inference, LLVMGetOperand(pointer, 0));
        return space == ANY_SPACE && LLVMIsAConstant(LLVMGetOperand(pointer, 0))
                   ? GENERIC_ADDRESS_SPACE
                   : space;
    case LLVMPHI:
    case LLVMSelect:
        for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
            space = meet(space, space_of(inference, LLVMGetOperand(pointer, (unsigned)i)));
        return space;
    default:
        return GENERIC_ADDRESS_SPACE;
    }
}

static void add_dependants(GPtrArray *pending, LLVMValueRef pointer)
{
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_generic(user))
            g_ptr_array_add(pending, user);
        for (unsigned i = 0; calls_helper(user) && i < LLVMGetNumArgOperands(user); i++)
            if (LLVMGetOperand(user, i) == pointer)
                g_ptr_array_add(pending, LLVMGetParam(LLVMGetCalledValue(user), i));
    }
}

/* Each pointer's space changes at most twice. */
static void find_spaces(struct inference *inference, GPtrArray *pointers)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_copy(pointers, NULL, NULL);
    FOR_EACH (LLVMValueRef, pointer, pending) {
        unsigned space = derive_space(inference, pointer);
        if (space == space_of(inference, pointer))
            continue;
        g_hash_table_insert(inference->spaces, pointer, GUINT_TO_POINTER(space));
        add_dependants(pending, pointer);
    }
}

static bool is_named(unsigned space)
{
    return space != ANY_SPACE && space != GENERIC_ADDRESS_SPACE;
}

/* Whether the instruction can be rebuilt on pointers of a named space. */
static bool passes_pointer_on(LLVMValueRef pointer)
{
    return LLVMIsAGetElementPtrInst(pointer) || LLVMIsAPHINode(pointer) ||
           LLVMIsASelectInst(pointer);
}

/* A phi or select of the twin's type, or an offset of it, whose pointer operands are still poison.
 */
static LLVMValueRef start_twin(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMTypeRef type)
{
    position_before(builder, pointer);
    if (LLVMIsAPHINode(pointer))
        return LLVMBuildPhi(builder, type, "");
    /* An instruction stands in for the pointers, lest the builder fold the twin to a constant. */
    LLVMValueRef unset = LLVMBuildFreeze(builder, LLVMGetPoison(type), "");
    if (LLVMIsASelectInst(pointer))
        return LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), unset, unset, "");
    unsigned count = LLVMGetNumIndices(pointer);
    g_autofree LLVMValueRef *indices = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = LLVMGetOperand(pointer, i + 1);
    return LLVMBuildGEPWithNoWrapFlags(builder, LLVMGetGEPSourceElementType(pointer), unset,
                                       indices, count, "", LLVMGEPGetNoWrapFlags(pointer));
}

/* The pointer in the address space of `type`, which is its own unless it has any. */
static LLVMValueRef twin_of(const struct inference *inference, LLVMValueRef pointer,
                            LLVMTypeRef type)
{
    if (space_of(inference, pointer) == ANY_SPACE)
        return LLVMIsUndef(pointer) ? LLVMGetUndef(type) : LLVMConstNull(type);
    LLVMValueRef twin = g_hash_table_lookup(inference->twins, pointer);
    if (twin)
        return twin;
    if (opcode_of(pointer) == LLVMAddrSpaceCast)
        return LLVMGetOperand(pointer, 0);
    /* What is left is a constant offset. */
    unsigned count = (unsigned)LLVMGetNumOperands(pointer) - 1;
    g_autofree LLVMValueRef *indices = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = LLVMGetOperand(pointer, i + 1);
    return LLVMConstGEP2(LLVMGetGEPSourceElementType(pointer),
                         twin_of(inference, LLVMGetOperand(pointer, 0), type), indices, count);
}

static void finish_twin(const struct inference *inference, LLVMValueRef pointer, LLVMValueRef twin)
{
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(pointer); i++) {
        if (!is_generic(LLVMGetOperand(pointer, i)))
            continue;
        LLVMValueRef source = twin_of(inference, LLVMGetOperand(pointer, i), LLVMTypeOf(twin));
        if (LLVMIsAPHINode(pointer))
            LLVMAddIncoming(twin, &source, (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(pointer, i)},
                            1);
        else
            LLVMSetOperand(twin, i, source);
    }
}

static LLVMTypeRef pointer_type(LLVMValueRef value, unsigned space)
{
    return LLVMPointerTypeInContext(context_of(value), space);
}

static void make_twins(struct inference *inference, GPtrArray *pointers)
{
    LLVMBuilderRef builder = inference->builder;
    FOR_EACH (LLVMValueRef, pointer, pointers) {
        unsigned space = space_of(inference, pointer);
        if (!is_named(space))
            continue;
        LLVMTypeRef type = pointer_type(pointer, space);
        if (passes_pointer_on(pointer)) {
            g_hash_table_insert(inference->twins, pointer, start_twin(builder, pointer, type));
        } else if (LLVMIsAArgument(pointer)) {
            LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetParamParent(pointer));
            position_before(builder, LLVMGetFirstInstruction(entry));
            g_hash_table_insert(inference->twins, pointer,
                                LLVMBuildAddrSpaceCast(builder, pointer, type, ""));
        }
    }
    FOR_EACH (LLVMValueRef, pointer, pointers)
        if (passes_pointer_on(pointer) && g_hash_table_contains(inference->twins, pointer))
            finish_twin(inference, pointer, g_hash_table_lookup(inference->twins, pointer));
}

/* The operand, in its own address space if that is known. */
static LLVMValueRef narrowed(const struct inference *inference, LLVMValueRef user, unsigned operand)
{
    LLVMValueRef value = LLVMGetOperand(user, operand);
    unsigned space = is_generic(value) ? space_of(inference, value) : ANY_SPACE;
    return is_named(space)
               ? twin_of(inference, LLVMGetOperand(user, operand), pointer_type(user, space))
               : value;
}

/* memcpy, memmove and memset are overloaded on their pointers and their length. */
static void narrow_block_access(const struct inference *inference, LLVMValueRef call)
{
    LLVMValueRef operands[4], callee = LLVMGetCalledValue(call);
    LLVMTypeRef types[3];
    unsigned type_count = 0;
    for (unsigned i = 0; i < ARRAY_LENGTH(operands); i++) {
        operands[i] = narrowed(inference, call, i);
        if (i == 2 || is_pointer(LLVMTypeOf(operands[i])))
            types[type_count++] = LLVMTypeOf(operands[i]);
    }
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(callee), LLVMGetIntrinsicID(callee), types, type_count);
    if (function == callee)
        return;
    position_before(inference->builder, call);
    LLVMValueRef rebuilt = LLVMBuildCall2(inference->builder, LLVMGlobalGetValueType(function),
                                          function, operands, ARRAY_LENGTH(operands), "");
    for (unsigned index = 1; index <= 2; index++)
        if (find_attribute(call, index, "align"))
            LLVMAddCallSiteAttribute(rebuilt, index, find_attribute(call, index, "align"));
    LLVMInstructionEraseFromParent(call);
}

static void narrow_access(const struct inference *inference, LLVMValueRef access)
{
    unsigned operand = LLVMIsAStoreInst(access) ? 1 : 0;
    LLVMValueRef address = narrowed(inference, access, operand);
    if (address == LLVMGetOperand(access, operand))
        return;
    LLVMSetOperand(access, operand, address);
    /* Only one thread sees a group's local memory. */
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(address)) == LOCAL_ADDRESS_SPACE &&
        !LLVMIsAAtomicCmpXchgInst(access) && LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
        LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
}

static void narrow_comparison(const struct inference *inference, LLVMValueRef comparison)
{
    unsigned space = meet(space_of(inference, LLVMGetOperand(comparison, 0)),
                          space_of(inference, LLVMGetOperand(comparison, 1)));
    for (unsigned i = 0; is_named(space) && i < 2; i++)
        LLVMSetOperand(
            comparison, i,
            twin_of(inference, LLVMGetOperand(comparison, i), pointer_type(comparison, space)));
}

static void narrow_user(const struct inference *inference, LLVMValueRef user)
{
    if (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user) || is_ordered_access(user)) {
        narrow_access(inference, user);
        return;
    }
    if (LLVMIsAMemIntrinsic(user))
        narrow_block_access(inference, user);
    else if (!LLVMGetNumOperands(user) || !is_generic(LLVMGetOperand(user, 0)))
        return;
    else if (LLVMIsAICmpInst(user))
        narrow_comparison(inference, user);
    else if (LLVMIsAPtrToIntInst(user))
        LLVMSetOperand(user, 0, narrowed(inference, user, 0));
    else if (g_str_equal(callee_name(user), SPACE_QUERY_NAME) &&
             is_named(space_of(inference, LLVMGetOperand(user, 0))))
        replace_instruction(
            user, integer_of(LLVMTypeOf(user), space_of(inference, LLVMGetOperand(user, 0))));
}

/* What is left of a generic pointer's uses takes it from its twin, so that one chain computes both.
 */
static void retire(const struct inference *inference, LLVMValueRef pointer)
{
    LLVMValueRef twin = g_hash_table_lookup(inference->twins, pointer);
    if (!twin || LLVMIsAArgument(pointer))
        return;
    position_after(inference->builder, pointer);
    replace_instruction(pointer,
                        LLVMBuildAddrSpaceCast(inference->builder, twin, LLVMTypeOf(pointer), ""));
}

static bool has_generic_operand(LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (is_generic(LLVMGetOperand(instruction, (unsigned)i)))
            return true;
    return false;
}

bool infer_address_spaces(struct compilation *compilation)
{
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    FOR_EACH_FUNCTION (function, compilation->module) {
        for (unsigned i = 0; !LLVMIsDeclaration(function) && i < LLVMCountParams(function); i++)
            if (is_generic(LLVMGetParam(function, i)))
                g_ptr_array_add(pointers, LLVMGetParam(function, i));
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (is_generic(instruction))
                    g_ptr_array_add(pointers, instruction);
                if (has_generic_operand(instruction))
                    g_ptr_array_add(users, instruction);
            }
        }
    }
    if (!users->len)
        return true;

    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    g_autoptr(GHashTable) spaces = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    struct inference inference = {builder, spaces, twins};
    find_spaces(&inference, pointers);
    make_twins(&inference, pointers);
    FOR_EACH (LLVMValueRef, user, users)
        narrow_user(&inference, user);
    FOR_EACH (LLVMValueRef, pointer, pointers)
        retire(&inference, pointer);
    return run_llvm_passes(compilation, "function(instsimplify,dce,sroa)");
}
