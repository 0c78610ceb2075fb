/* Clears a worker's own sums when the entry starts, and adds them to their buffers at its end. */
#include "runtime/compiler/emit/entry.h"
#include "runtime/compiler/ir/lanes.h"

void open_private_sums(struct entry *entry)
{
    LLVMBuilderRef builder = entry->builder;
    LLVMTypeRef byte = LLVMInt8TypeInContext(entry->body->compilation->context);
    uint64_t bytes = (uint64_t)entry->body->private_sum_count * PRIVATE_SUM_BYTES;
    LLVMValueRef sums = build_variable(builder, LLVMArrayType2(byte, bytes));
    LLVMSetAlignment(sums, CACHE_LINE);
    LLVMBuildMemSet(builder, sums, LLVMConstNull(byte),
                    integer_of(entry->size_type, (int64_t)bytes), CACHE_LINE);
    entry->arguments[PARAMETER_PRIVATE_SUMS] = sums;
}

static void close_private_sum(struct entry *entry, const struct private_sum *sum,
                              LLVMValueRef counts)
{
    LLVMBuilderRef builder = entry->builder;
    unsigned size = element_bits(sum->type) / 8, lanes = CACHE_LINE / size;
    struct counted_loop lines =
        loop_open(builder, integer_of(entry->size_type, 0),
                  integer_of(entry->size_type, PRIVATE_SUM_BYTES), CACHE_LINE);
    LLVMValueRef line = LLVMBuildLoad2(builder, lanes_type(sum->type, lanes),
                                       build_offset(builder, counts, lines.index), "");
    LLVMValueRef used = LLVMBuildIsNotNull(builder, line, "");
    LLVMBasicBlockRef some = append_block(builder, "counted"), next = append_block(builder, "next");
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, build_mask_bits(builder, used), ""), next,
                    some);

    LLVMPositionBuilderAtEnd(builder, some);
    struct lane_loop loop = lane_loop_open(builder, used, lanes);
    LLVMValueRef offset =
        LLVMBuildAdd(builder, lines.index,
                     LLVMBuildMul(builder, loop.lane, integer_of(entry->size_type, size), ""), "");
    LLVMBuildAtomicRMW(
        builder, LLVMAtomicRMWBinOpAdd,
        build_offset(builder, entry->arguments[PARAMETER_FIRST_ARGUMENT + sum->argument], offset),
        LLVMBuildLoad2(builder, sum->type, build_offset(builder, counts, offset), ""),
        LLVMAtomicOrderingMonotonic, false);
    lane_loop_close(builder, &loop);
    LLVMBuildBr(builder, next);
    LLVMPositionBuilderAtEnd(builder, next);
    loop_close(builder, &lines);
}

void close_private_sums(struct entry *entry)
{
    for (unsigned i = 0; i < entry->body->private_sum_count; i++)
        close_private_sum(entry, &entry->body->private_sums[i],
                          build_constant_offset(entry->builder,
                                                entry->arguments[PARAMETER_PRIVATE_SUMS],
                                                (int64_t)i * PRIVATE_SUM_BYTES));
}
