/* Where a kernel only adds to a buffer, atomically and without looking at the result, nobody can
 * tell when each addition is made. A worker then adds to a tally of its own, and the entry adds
 * that to the buffer before it returns. */
#include "runtime/compiler/work_group/entry.h"

#include "runtime/compiler/vectorise/lanes.h"

static bool is_blind_sum(LLVMValueRef instruction)
{
    return LLVMIsAAtomicRMWInst(instruction) && !LLVMGetFirstUse(instruction) &&
           (LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpAdd ||
            LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpSub);
}

/* The type of the buffer's counters, if it is used for nothing but blind sums, which are listed. */
static LLVMTypeRef find_sums(LLVMValueRef buffer, GPtrArray *sums)
{
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    LLVMTypeRef type = NULL;
    g_ptr_array_add(pointers, buffer);
    FOR_EACH (LLVMValueRef, pointer, pointers) {
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAGetElementPtrInst(user)) {
                g_ptr_array_add(pointers, user);
                continue;
            }
            if (!is_blind_sum(user) || (type && type != LLVMTypeOf(user)))
                return NULL;
            type = LLVMTypeOf(user);
            g_ptr_array_add(sums, user);
        }
    }
    return type;
}

/* Whether the kernel could tell another group that it has made its additions. */
static bool may_signal(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (LLVMIsAFenceInst(instruction))
                return true;
            if (!is_ordered_access(instruction) || is_blind_sum(instruction))
                continue;
            LLVMValueRef address =
                LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? 1 : 0);
            if (LLVMGetPointerAddressSpace(LLVMTypeOf(address)) != LOCAL_ADDRESS_SPACE)
                return true;
        }
    }
    return false;
}

static LLVMValueRef buffer_argument(const struct body *body, unsigned argument)
{
    return body->kernel->info.arguments[argument].kind == ARGUMENT_GLOBAL
               ? LLVMGetParam(body->function, PARAMETER_FIRST_ARGUMENT + argument)
               : NULL;
}

bool can_tally(const struct body *body)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new();
    for (unsigned i = 0; i < body->kernel->info.argument_count; i++)
        if (buffer_argument(body, i) && find_sums(buffer_argument(body, i), sums))
            return !may_signal(body->function);
    return false;
}

/* The tally stands for the start of the buffer. It is typed as local memory, which needs no lock.
 */
static void redirect(LLVMBuilderRef builder, LLVMValueRef sum, LLVMValueRef buffer, unsigned tally)
{
    LLVMContextRef context = context_of(sum);
    LLVMTypeRef size_type = LLVMInt64TypeInContext(context);
    LLVMBasicBlockRef head = split_block_before(sum);
    LLVMBasicBlockRef beyond = split_block_before(LLVMGetNextInstruction(sum));
    LLVMBasicBlockRef after = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(beyond), 0);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    position_before(builder, sum);
    LLVMPositionBuilderAtEnd(builder, head);
    LLVMValueRef offset =
        LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, LLVMGetOperand(sum, 0), size_type, ""),
                     LLVMBuildPtrToInt(builder, buffer, size_type, ""), "");
    LLVMBasicBlockRef within = append_block(builder, "tally");
    build_likely_branch(
        builder, LLVMBuildICmp(builder, LLVMIntULT, offset, integer_of(size_type, TALLY_BYTES), ""),
        within, beyond);

    LLVMPositionBuilderAtEnd(builder, within);
    LLVMValueRef tallies =
        LLVMBuildAddrSpaceCast(builder, parameter_at(builder, PARAMETER_TALLIES),
                               LLVMPointerTypeInContext(context, LOCAL_ADDRESS_SPACE), "");
    LLVMValueRef address = build_offset(
        builder, build_constant_offset(builder, tallies, (int64_t)tally * TALLY_BYTES), offset);
    LLVMSetOperand(clone_instruction(builder, sum, NULL), 0, address);
    LLVMBuildBr(builder, after);
}

void keep_tallies(struct body *body)
{
    if (!body->kernel->distinct_buffers || !can_tally(body))
        return;
    g_autoptr(LLVMBuilder) builder = builder_for(body->function);
    for (unsigned i = 0; i < body->kernel->info.argument_count && body->tally_count < MAX_TALLIES;
         i++) {
        g_autoptr(GPtrArray) sums = g_ptr_array_new();
        LLVMValueRef buffer = buffer_argument(body, i);
        LLVMTypeRef type = buffer ? find_sums(buffer, sums) : NULL;
        if (!type)
            continue;
        FOR_EACH (LLVMValueRef, sum, sums)
            redirect(builder, sum, buffer, body->tally_count);
        body->tallies[body->tally_count++] = (struct tally){i, type};
    }
}

void open_tallies(struct entry *entry)
{
    LLVMBuilderRef builder = entry->builder;
    LLVMTypeRef byte = LLVMInt8TypeInContext(entry->body->compilation->context);
    uint64_t bytes = (uint64_t)entry->body->tally_count * TALLY_BYTES;
    LLVMValueRef tallies = build_variable(builder, LLVMArrayType2(byte, bytes));
    LLVMSetAlignment(tallies, CACHE_LINE);
    LLVMBuildMemSet(builder, tallies, LLVMConstNull(byte),
                    integer_of(entry->size_type, (int64_t)bytes), CACHE_LINE);
    entry->arguments[PARAMETER_TALLIES] = tallies;
}

static void close_tally(struct entry *entry, const struct tally *tally, LLVMValueRef counts)
{
    LLVMBuilderRef builder = entry->builder;
    unsigned size = element_bits(tally->type) / 8, lanes = CACHE_LINE / size;
    struct counted_loop lines = loop_open(builder, integer_of(entry->size_type, 0),
                                          integer_of(entry->size_type, TALLY_BYTES), CACHE_LINE);
    LLVMValueRef line = LLVMBuildLoad2(builder, lanes_type(tally->type, lanes),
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
        build_offset(builder, entry->arguments[PARAMETER_FIRST_ARGUMENT + tally->argument], offset),
        LLVMBuildLoad2(builder, tally->type, build_offset(builder, counts, offset), ""),
        LLVMAtomicOrderingMonotonic, false);
    lane_loop_close(builder, &loop);
    LLVMBuildBr(builder, next);
    LLVMPositionBuilderAtEnd(builder, next);
    loop_close(builder, &lines);
}

void close_tallies(struct entry *entry)
{
    for (unsigned i = 0; i < entry->body->tally_count; i++)
        close_tally(entry, &entry->body->tallies[i],
                    build_constant_offset(entry->builder, entry->arguments[PARAMETER_TALLIES],
                                          (int64_t)i * TALLY_BYTES));
}
