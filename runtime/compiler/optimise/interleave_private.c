/* Gives each element of a private variable a row of its own, so that work-items which use the same
 * element use consecutive addresses. Pointers into the variable become offsets from null, which
 * each access turns into an address. */
#include "runtime/compiler/ir/lanes.h"
#include "runtime/compiler/lower/lower.h"
#include "runtime/compiler/optimise/optimise.h"

enum {
    WORD = 4,
    /* A copy or fill of up to this many elements is written out, and a longer one is a loop. */
    LONGEST_UNROLLED_COPY = 16,
};

/* Variables whose pointers meet, in a phi or a helper's parameter, and so must share a layout. */
struct family {
    GHashTable *members; /* all the values below */
    GPtrArray *pointers, *variables, *accesses;
};

static void family_clear(struct family *family)
{
    g_hash_table_unref(family->members);
    g_ptr_array_unref(family->pointers);
    g_ptr_array_unref(family->variables);
    g_ptr_array_unref(family->accesses);
}

static void join(struct family *family, GPtrArray *list, LLVMValueRef value)
{
    if (!LLVMIsUndef(value) && g_hash_table_add(family->members, value))
        g_ptr_array_add(list, value);
}

/* Adds the pointers that one comes from. Fails if it may point to something else than a variable.
 */
static bool add_sources(struct family *family, LLVMValueRef pointer)
{
    if (LLVMIsAAllocaInst(pointer)) {
        g_ptr_array_add(family->variables, pointer);
    } else if (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer)) {
        join(family, family->pointers, LLVMGetOperand(pointer, 0));
    } else if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) {
        for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
            join(family, family->pointers, LLVMGetOperand(pointer, (unsigned)i));
    } else if (LLVMIsAArgument(pointer) &&
               attribute_is(LLVMGetParamParent(pointer), HELPER_ATTRIBUTE, "true")) {
        FOR_EACH_USE (use, LLVMGetParamParent(pointer))
            join(family, family->pointers,
                 LLVMGetOperand(LLVMGetUser(use), parameter_index(pointer)));
    } else {
        return false;
    }
    return true;
}

/* 0 unless it is a memset or memcpy of a known length. */
static uint64_t block_length(LLVMValueRef call)
{
    int64_t length;
    return (calls_intrinsic(call, "memset") || calls_intrinsic(call, "memcpy")) &&
                   constant_value(LLVMGetOperand(call, 2), &length)
               ? (uint64_t)length
               : 0;
}

/* Fails if the pointer escapes, or is used in a way that needs its bytes side by side. */
static bool add_user(struct family *family, LLVMValueRef pointer, LLVMValueRef user)
{
    if (is_plain_access(user)) {
        unsigned bits = element_bits(accessed_type(user));
        join(family, family->accesses, user);
        return bits >= 8 && !(bits & (bits - 1)) &&
               !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer);
    }
    if (block_length(user)) {
        join(family, family->accesses, user);
    } else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) ||
               LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
        join(family, family->pointers, user);
    } else if (LLVMIsAICmpInst(user)) {
        join(family, family->pointers, LLVMGetOperand(user, LLVMGetOperand(user, 0) == pointer));
    } else if (calls_helper(user)) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
            if (LLVMGetOperand(user, i) == pointer)
                join(family, family->pointers, LLVMGetParam(LLVMGetCalledValue(user), i));
    } else {
        return false;
    }
    return true;
}

/* Either way the family must be cleared. */
static bool find_family(LLVMValueRef variable, struct family *family)
{
    *family = (struct family){g_hash_table_new(NULL, NULL), g_ptr_array_new(), g_ptr_array_new(),
                              g_ptr_array_new()};
    join(family, family->pointers, variable);
    bool sound = true;
    FOR_EACH (LLVMValueRef, pointer, family->pointers) {
        if (!add_sources(family, pointer)) {
            sound = false;
            continue;
        }
        FOR_EACH_USE (use, pointer)
            sound &= add_user(family, pointer, LLVMGetUser(use));
    }
    return sound;
}

static uint64_t access_size(LLVMValueRef access)
{
    return (uint64_t)element_bits(accessed_type(access)) / 8 * element_count(accessed_type(access));
}

/* The largest power of two in which the access is made of whole, aligned pieces. */
static uint64_t grain_of(LLVMValueRef access)
{
    uint64_t size = access_size(access);
    return min_u64(size & -size, LLVMGetAlignment(access));
}

/* The size of an element: that of the smallest access, but a word where bytes and words mix. */
static uint64_t choose_element_size(const struct family *family)
{
    uint64_t smallest = UINT64_MAX, largest = 0;
    FOR_EACH (LLVMValueRef, access, family->accesses) {
        if (block_length(access))
            continue;
        smallest = min_u64(smallest, grain_of(access));
        largest = max_u64(largest, grain_of(access));
    }
    return largest ? max_u64(smallest, min_u64(largest, WORD)) : WORD;
}

static uint64_t block_alignment(LLVMValueRef call, unsigned operand)
{
    LLVMAttributeRef alignment = find_attribute(call, operand + 1, "align");
    return alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
}

static LLVMTypeRef bytes_type(LLVMContextRef context, uint64_t size)
{
    LLVMTypeRef word = LLVMIntTypeInContext(context, (unsigned)min_u64(size, WORD) * 8);
    return size > WORD ? LLVMVectorType(word, (unsigned)size / WORD) : word;
}

static void build_block_step(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef offset,
                             uint64_t size)
{
    LLVMTypeRef type = bytes_type(context_of(call), size);
    LLVMValueRef source = LLVMGetOperand(call, 1), value;
    if (is_pointer(LLVMTypeOf(source))) {
        value = LLVMBuildLoad2(builder, type, build_offset(builder, source, offset), "");
        LLVMSetAlignment(value, (unsigned)min_u64(size, block_alignment(call, 1)));
    } else {
        value = LLVMBuildBitCast(builder, build_repeat(builder, source, (unsigned)size), type, "");
    }
    LLVMSetAlignment(
        LLVMBuildStore(builder, value, build_offset(builder, LLVMGetOperand(call, 0), offset)),
        (unsigned)min_u64(size, block_alignment(call, 0)));
}

/* Turns a memset or memcpy into loads and stores. */
static void expand_block(LLVMBuilderRef builder, LLVMValueRef call, uint64_t element_size)
{
    LLVMTypeRef index = LLVMInt64TypeInContext(context_of(call));
    uint64_t length = block_length(call), size = element_size;
    while (size > 1 && length % size)
        size /= 2;
    position_before(builder, call);
    if (length / size <= LONGEST_UNROLLED_COPY) {
        for (uint64_t offset = 0; offset < length; offset += size)
            build_block_step(builder, call, integer_of(index, (int64_t)offset), size);
    } else {
        LLVMBasicBlockRef head = split_block_before(call);
        LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
        LLVMPositionBuilderAtEnd(builder, head);
        struct counted_loop loop =
            loop_open(builder, integer_of(index, 0), integer_of(index, (int64_t)length), size);
        build_block_step(builder, call, loop.index, size);
        loop_close(builder, &loop);
        LLVMBuildBr(builder, LLVMGetInstructionParent(call));
    }
    LLVMInstructionEraseFromParent(call);
}

struct layout {
    uint64_t place, element_size;
};

/* Of the `size` aligned bytes at an offset in the family. */
static LLVMValueRef build_address(LLVMBuilderRef builder, struct layout layout, LLVMValueRef offset,
                                  uint64_t size)
{
    LLVMValueRef address = build_private_address(builder, layout.place, layout.element_size);
    if (size < layout.element_size) {
        LLVMValueRef within = LLVMBuildAnd(
            builder, offset, integer_of(LLVMTypeOf(offset), (int64_t)layout.element_size - 1), "");
        address = build_offset(builder, address, within);
        offset = LLVMBuildSub(builder, offset, within, "");
    }
    return build_offset(
        builder, address,
        LLVMBuildMul(builder, offset, parameter_at(builder, PARAMETER_SLOT_COUNT), ""));
}

/* As a bitcast, but for pointers too. */
static LLVMValueRef build_reinterpreted(LLVMBuilderRef builder, LLVMValueRef value,
                                        LLVMTypeRef type)
{
    LLVMTypeRef number = LLVMInt64TypeInContext(context_of(value));
    if (is_pointer(LLVMTypeOf(value)))
        value = LLVMBuildPtrToInt(builder, value, number, "");
    return is_pointer(type)
               ? LLVMBuildIntToPtr(builder, LLVMBuildBitCast(builder, value, number, ""), type, "")
               : LLVMBuildBitCast(builder, value, type, "");
}

/* An access that spans elements becomes one for each. */
static void split_access(LLVMBuilderRef builder, struct layout layout, LLVMValueRef access,
                         LLVMValueRef offset, uint64_t size)
{
    LLVMTypeRef whole = accessed_type(access), element = element_type(whole);
    unsigned count = (unsigned)(access_size(access) / size);
    LLVMTypeRef type = element_bits(whole) == 8 * size && !is_pointer(element)
                           ? element
                           : bytes_type(context_of(access), size);
    bool stores = LLVMIsAStoreInst(access);
    LLVMValueRef data =
        stores ? build_reinterpreted(builder, LLVMGetOperand(access, 0), lanes_type(type, count))
               : NULL;
    g_autofree LLVMValueRef *pieces = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef at =
            LLVMBuildAdd(builder, offset, integer_of(LLVMTypeOf(offset), (int64_t)(i * size)), "");
        LLVMValueRef address = build_address(builder, layout, at, size);
        unsigned length = element_count(type);
        pieces[i] = !stores ? LLVMBuildLoad2(builder, type, address, "")
                            : LLVMBuildStore(builder,
                                             is_vector(type)
                                                 ? build_slice(builder, data, i * length, length)
                                                 : build_element(builder, data, i),
                                             address);
        LLVMSetAlignment(pieces[i], (unsigned)size);
    }
    replace_instruction(
        access,
        stores ? NULL
               : build_reinterpreted(builder, build_concatenation(builder, pieces, count), whole));
}

static void move_access(LLVMBuilderRef builder, struct layout layout, LLVMValueRef access)
{
    position_before(builder, access);
    LLVMValueRef offset = LLVMBuildPtrToInt(builder, accessed_address(access),
                                            LLVMInt64TypeInContext(context_of(access)), "");
    uint64_t size = min_u64(grain_of(access), layout.element_size);
    if (size < access_size(access)) {
        split_access(builder, layout, access, offset, size);
        return;
    }
    LLVMSetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0,
                   build_address(builder, layout, offset, size));
    LLVMSetAlignment(access, (unsigned)size);
}

/* What LLVM has noted of a pointer does not hold for an offset. */
static void forget_facts(LLVMValueRef pointer)
{
    if (LLVMIsAGetElementPtrInst(pointer))
        LLVMGEPSetNoWrapFlags(pointer, 0);
    if (LLVMIsAArgument(pointer))
        FOR_EACH_USE (use, LLVMGetParamParent(pointer))
            remove_attribute(LLVMGetUser(use), parameter_index(pointer) + 1, "nonnull");
}

static void move_family(struct body *body, LLVMBuilderRef builder, const struct family *family,
                        uint64_t element_size)
{
    g_autofree uint64_t *offsets = NEW_ARRAY(uint64_t, family->variables->len);
    uint64_t bytes = 0;
    FOR_EACH (LLVMValueRef, variable, family->variables) {
        offsets[variable_index] = round_up(bytes, LLVMGetAlignment(variable));
        bytes = min_u64(offsets[variable_index] + variable_size(variable), INT64_MAX);
    }
    struct layout layout = {reserve_private(body, round_up(bytes, element_size), element_size),
                            element_size};
    FOR_EACH (LLVMValueRef, access, family->accesses)
        move_access(builder, layout, access);
    FOR_EACH (LLVMValueRef, pointer, family->pointers)
        forget_facts(pointer);
    FOR_EACH (LLVMValueRef, variable, family->variables)
        replace_instruction(variable,
                            build_constant_offset(builder, LLVMConstNull(LLVMTypeOf(variable)),
                                                  (int64_t)offsets[variable_index]));
}

void interleave_private_variables(struct body *body)
{
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    g_autoptr(GPtrArray) variables = take_variables(body);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    FOR_EACH (LLVMValueRef, variable, variables) {
        if (g_hash_table_contains(done, variable))
            continue;
        struct family family;
        bool sound = find_family(variable, &family);
        FOR_EACH (LLVMValueRef, member, family.variables)
            g_hash_table_add(done, member);
        if (sound) {
            uint64_t element_size = choose_element_size(&family);
            FOR_EACH (LLVMValueRef, access, family.accesses)
                if (block_length(access))
                    expand_block(builder, access, element_size);
            family_clear(&family);
            find_family(variable, &family);
            move_family(body, builder, &family, element_size);
        }
        family_clear(&family);
    }
}
