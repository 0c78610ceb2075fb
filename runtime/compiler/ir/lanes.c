#include "runtime/compiler/ir/lanes.h"

LLVMTypeRef lanes_type(LLVMTypeRef type, unsigned lanes)
{
    return LLVMVectorType(element_type(type), element_count(type) * lanes);
}

static LLVMTypeRef index_type(LLVMValueRef value)
{
    return LLVMInt32TypeInContext(context_of(value));
}

LLVMValueRef build_shuffle(LLVMBuilderRef builder, LLVMValueRef left, LLVMValueRef right,
                           const int *indices, unsigned count)
{
    LLVMTypeRef type = index_type(left);
    g_autofree LLVMValueRef *elements = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        elements[i] = indices[i] < 0 ? LLVMGetPoison(type) : integer_of(type, indices[i]);
    return LLVMBuildShuffleVector(builder, left, right ? right : LLVMGetPoison(LLVMTypeOf(left)),
                                  LLVMConstVector(elements, count), "");
}

/* Over the elements of `left` and then those of `right`, unless that is NULL. */
static LLVMValueRef build_pair_pattern(LLVMBuilderRef builder, LLVMValueRef left,
                                       LLVMValueRef right, unsigned count, struct pattern pattern)
{
    g_autofree int *indices = NEW_ARRAY(int, count);
    int available = (int)length_of(left) * (right ? 2 : 1);
    bool same = count == length_of(left);
    for (unsigned i = 0; i < count; i++) {
        int index = pattern.first + (int)(i / pattern.run) * pattern.jump +
                    (int)(i % pattern.run) * pattern.step;
        indices[i] = index < available ? index : -1;
        same = same && index == (int)i;
    }
    return same ? left : build_shuffle(builder, left, right, indices, count);
}

LLVMValueRef build_pattern(LLVMBuilderRef builder, LLVMValueRef vector, unsigned count,
                           struct pattern pattern)
{
    return build_pair_pattern(builder, vector, NULL, count, pattern);
}

LLVMValueRef build_slice(LLVMBuilderRef builder, LLVMValueRef vector, unsigned first,
                         unsigned count)
{
    return build_pattern(builder, vector, count, (struct pattern){(int)first, count, 0, 1});
}

LLVMValueRef build_element(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index)
{
    return LLVMBuildExtractElement(builder, vector, integer_of(index_type(vector), index), "");
}

static LLVMValueRef build_vector(LLVMBuilderRef builder, const LLVMValueRef *elements,
                                 unsigned count)
{
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(elements[0]), count));
    for (unsigned i = 0; i < count; i++)
        vector = LLVMBuildInsertElement(builder, vector, elements[i],
                                        integer_of(index_type(vector), i), "");
    return vector;
}

LLVMValueRef build_repeat(LLVMBuilderRef builder, LLVMValueRef value, unsigned times)
{
    unsigned run = length_of(value);
    if (!is_vector(LLVMTypeOf(value))) {
        LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), times));
        value = LLVMBuildInsertElement(builder, empty, value, integer_of(index_type(value), 0), "");
    }
    return build_pattern(builder, value, run * times, (struct pattern){0, run, 0, 1});
}

LLVMValueRef build_repeat_each(LLVMBuilderRef builder, LLVMValueRef vector, unsigned times)
{
    return build_pattern(builder, vector, length_of(vector) * times,
                         (struct pattern){0, times, 1, 0});
}

LLVMValueRef build_concatenation(LLVMBuilderRef builder, const LLVMValueRef *parts, unsigned count)
{
    if (!is_vector(LLVMTypeOf(parts[0])))
        return build_vector(builder, parts, count);
    if (count == 1)
        return parts[0];
    unsigned half = (count + 1) / 2, total = count * length_of(parts[0]);
    LLVMValueRef left = build_concatenation(builder, parts, half);
    LLVMValueRef right = build_concatenation(builder, parts + half, count - half);
    return build_pair_pattern(builder, left, build_slice(builder, right, 0, length_of(left)), total,
                              (struct pattern){0, total, 0, 1});
}

/* Here and in build_component, going by halves takes n log n shuffles of two registers where one
 * large shuffle would take n squared. */
LLVMValueRef build_interleaving(LLVMBuilderRef builder, const LLVMValueRef *parts, unsigned count)
{
    unsigned length = length_of(parts[0]);
    if (count % 2)
        return build_pattern(builder, build_concatenation(builder, parts, count), count * length,
                             (struct pattern){0, count, 1, (int)length});
    unsigned half = count / 2;
    g_autofree LLVMValueRef *pairs = NEW_ARRAY(LLVMValueRef, half);
    for (unsigned i = 0; i < half; i++)
        pairs[i] = build_pair_pattern(builder, parts[i], parts[half + i], 2 * length,
                                      (struct pattern){0, 2, 1, (int)length});
    return build_interleaving(builder, pairs, half);
}

LLVMValueRef build_component(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index,
                             unsigned count)
{
    for (; count % 2 == 0; count /= 2, index /= 2)
        vector = build_pattern(builder, vector, length_of(vector) / 2,
                               (struct pattern){(int)index % 2, 1, 2, 0});
    return build_pattern(builder, vector, length_of(vector) / count,
                         (struct pattern){(int)index, 1, (int)count, 0});
}

LLVMValueRef constant_steps(LLVMTypeRef type, unsigned count, int64_t step)
{
    g_autofree LLVMValueRef *elements = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        elements[i] = integer_of(type, (int64_t)((uint64_t)step * i));
    return LLVMConstVector(elements, count);
}

LLVMValueRef build_strided(LLVMBuilderRef builder, LLVMValueRef first, unsigned width, int64_t step)
{
    LLVMTypeRef type = LLVMTypeOf(first);
    if (!step)
        return build_repeat(builder, first, width);
    if (is_pointer(type))
        return build_offset(builder, first,
                            constant_steps(LLVMInt64TypeInContext(context_of(first)), width, step));
    return LLVMBuildAdd(builder, build_repeat(builder, first, width),
                        constant_steps(type, width, step), "");
}

LLVMValueRef build_mask_bits(LLVMBuilderRef builder, LLVMValueRef mask)
{
    return LLVMBuildBitCast(builder, mask, LLVMIntTypeInContext(context_of(mask), length_of(mask)),
                            "");
}

LLVMValueRef build_folded_mask(LLVMBuilderRef builder, LLVMValueRef mask, unsigned count,
                               LLVMOpcode opcode)
{
    while (length_of(mask) > count) {
        unsigned half = length_of(mask) / 2;
        mask = LLVMBuildBinOp(builder, opcode, build_slice(builder, mask, 0, half),
                              build_slice(builder, mask, half, half), "");
    }
    return mask;
}

LLVMValueRef build_blend(LLVMBuilderRef builder, LLVMValueRef mask, LLVMValueRef on,
                         LLVMValueRef off)
{
    if (!mask)
        return on;
    return LLVMBuildSelect(
        builder, build_repeat_each(builder, mask, length_of(on) / length_of(mask)), on, off, "");
}

LLVMValueRef build_first_on(LLVMBuilderRef builder, LLVMValueRef bits)
{
    LLVMContextRef context = context_of(bits);
    LLVMTypeRef type = LLVMTypeOf(bits);
    LLVMValueRef operands[] = {bits, integer_of(LLVMInt1TypeInContext(context), 1)};
    return LLVMBuildIntCast2(builder, build_intrinsic(builder, "cttz", &type, 1, operands, 2),
                             LLVMInt64TypeInContext(context), false, "");
}

struct lane_loop lane_loop_open(LLVMBuilderRef builder, LLVMValueRef mask, unsigned lanes)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMContextRef context = context_of(LLVMBasicBlockAsValue(before));
    LLVMTypeRef type = LLVMIntTypeInContext(context, MAX(lanes, 64));
    LLVMValueRef all =
        LLVMBuildZExtOrBitCast(builder,
                               mask ? build_mask_bits(builder, mask)
                                    : LLVMConstAllOnes(LLVMIntTypeInContext(context, lanes)),
                               type, "");
    LLVMBasicBlockRef header = append_block(builder, "lane");
    LLVMBuildBr(builder, header);
    LLVMPositionBuilderAtEnd(builder, header);
    LLVMValueRef bits = LLVMBuildPhi(builder, type, "");
    LLVMAddIncoming(bits, &all, &before, 1);
    return (struct lane_loop){bits, build_first_on(builder, bits)};
}

void lane_loop_close(LLVMBuilderRef builder, const struct lane_loop *loop)
{
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef after = append_block(builder, "after");
    LLVMValueRef less =
        LLVMBuildAdd(builder, loop->bits, integer_of(LLVMTypeOf(loop->bits), -1), "");
    LLVMValueRef rest = LLVMBuildAnd(builder, loop->bits, less, "");
    LLVMAddIncoming(loop->bits, &rest, &latch, 1);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, rest, ""), after,
                    LLVMGetInstructionParent(loop->bits));
    LLVMPositionBuilderAtEnd(builder, after);
}
