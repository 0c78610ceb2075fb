/* Intel's block reads and writes. Each work-item moves its own elements, so they need nothing of
 * the others, and become plain vector accesses. */
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/builtins/overload.h"

struct block {
    LLVMBuilderRef builder;
    LLVMValueRef source; /* the buffer's address, or a struct kernel_image */
    LLVMValueRef corner; /* in an image, in bytes and rows; NULL for a buffer */
    LLVMTypeRef element, size_type;
};

struct place {
    LLVMValueRef address;
    LLVMValueRef is_inside; /* NULL in a buffer */
};

static LLVMValueRef build_wide_query(const struct block *block, enum group_builtin query)
{
    return LLVMBuildZExt(block->builder, build_group_query(block->builder, query, NULL),
                         block->size_type, "");
}

static LLVMValueRef load_field(const struct block *block, LLVMTypeRef type, size_t offset)
{
    return LLVMBuildLoad2(block->builder, type,
                          build_constant_offset(block->builder, block->source, (int64_t)offset),
                          "");
}

static LLVMValueRef load_size(const struct block *block, size_t offset)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(context_of(block->source));
    return LLVMBuildSExt(block->builder, load_field(block, word, offset), block->size_type, "");
}

/* Gives the coordinate `step` past the corner, clamped so that `span` units from it fit in `size`.
 */
static LLVMValueRef build_coordinate(const struct block *block, unsigned axis, LLVMValueRef step,
                                     LLVMValueRef size, unsigned span, struct place *place)
{
    LLVMBuilderRef builder = block->builder;
    LLVMValueRef start =
        LLVMBuildSExt(builder, build_get_lane(builder, block->corner, axis), block->size_type, "");
    LLVMValueRef wanted = LLVMBuildAdd(builder, start, step, "");
    LLVMValueRef last = LLVMBuildSub(builder, size, integer_of(block->size_type, span), "");
    LLVMValueRef clamped = build_binary_intrinsic(
        builder, "smax", build_binary_intrinsic(builder, "smin", wanted, last),
        LLVMConstNull(block->size_type));
    LLVMValueRef fits =
        LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntEQ, clamped, wanted, ""),
                     LLVMBuildICmp(builder, LLVMIntSLE, wanted, last, ""), "");
    place->is_inside = place->is_inside ? LLVMBuildAnd(builder, place->is_inside, fits, "") : fits;
    return clamped;
}

/* Of the work-item's element `index`. */
static struct place build_place(const struct block *block, unsigned index)
{
    LLVMBuilderRef builder = block->builder;
    LLVMValueRef lane = build_wide_query(block, BUILTIN_SUB_GROUP_LOCAL_ID);
    LLVMValueRef row = integer_of(block->size_type, index);
    struct place place = {NULL, NULL};
    if (!block->corner) {
        LLVMValueRef size = build_wide_query(block, BUILTIN_MAX_SUB_GROUP_SIZE);
        LLVMValueRef at = LLVMBuildAdd(builder, LLVMBuildMul(builder, row, size, ""), lane, "");
        place.address = LLVMBuildGEP2(builder, block->element, block->source, &at, 1, "");
        return place;
    }
    unsigned bytes = element_bits(block->element) / 8;
    LLVMValueRef row_bytes =
        LLVMBuildMul(builder, load_size(block, offsetof(struct kernel_image, width)),
                     load_size(block, offsetof(struct kernel_image, pixel_bytes)), "");
    LLVMValueRef x = build_coordinate(
        block, 0, LLVMBuildMul(builder, lane, integer_of(block->size_type, bytes), ""), row_bytes,
        bytes, &place);
    LLVMValueRef y = build_coordinate(
        block, 1, row, load_size(block, offsetof(struct kernel_image, height)), 1, &place);
    LLVMValueRef pitch =
        load_field(block, block->size_type, offsetof(struct kernel_image, row_pitch));
    LLVMValueRef data =
        load_field(block, LLVMPointerTypeInContext(context_of(x), GLOBAL_ADDRESS_SPACE),
                   offsetof(struct kernel_image, data));
    place.address = build_offset(builder, data,
                                 LLVMBuildAdd(builder, LLVMBuildMul(builder, y, pitch, ""), x, ""));
    return place;
}

static void build_write(LLVMBuilderRef builder, struct place place, LLVMValueRef value)
{
    if (!place.is_inside) {
        LLVMBuildStore(builder, value, place.address);
        return;
    }
    LLVMBasicBlockRef inside = append_block(builder, ""), after = append_block(builder, "");
    LLVMBuildCondBr(builder, place.is_inside, inside, after);
    LLVMPositionBuilderAtEnd(builder, inside);
    LLVMSetAlignment(LLVMBuildStore(builder, value, place.address), 1);
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

bool write_block_access(struct overload *overload)
{
    const struct signature *signature = &overload->signature;
    bool writes = g_str_has_prefix(signature->name, "intel_sub_group_block_write");
    if (!writes && !g_str_has_prefix(signature->name, "intel_sub_group_block_read"))
        return false;
    bool is_image = signature->count && signature->parameters[0].type_name;
    if (signature->count != 1U + is_image + writes ||
        !is_pointer(LLVMTypeOf(overload->arguments[0])))
        return false;

    LLVMBuilderRef builder = overload->builder;
    LLVMValueRef values =
        writes ? overload->arguments[signature->count - 1] : LLVMGetPoison(overload->result_type);
    struct block block = {builder, overload->arguments[0], is_image ? overload->arguments[1] : NULL,
                          element_type(LLVMTypeOf(values)),
                          LLVMInt64TypeInContext(overload->context)};
    for (unsigned i = 0; i < element_count(LLVMTypeOf(values)); i++) {
        struct place place = build_place(&block, i);
        if (writes) {
            build_write(builder, place, build_get_lane(builder, values, i));
            continue;
        }
        LLVMValueRef element = LLVMBuildLoad2(builder, block.element, place.address, "");
        if (is_image)
            LLVMSetAlignment(element, 1);
        overload->result = values = build_set_lane(builder, values, i, element);
    }
    return true;
}
