/* The fields of a struct, the channels of a pixel and the steps of an unrolled walk along a row are
 * far cheaper as one access for each work-item than as one for each element. */
#include "runtime/compiler/analysis/addresses.h"
#include "runtime/compiler/optimise/optimise.h"

/* An access is moved past no more stores than this, which keeps the search linear. */
enum { MOST_PASSED = 64 };

struct member {
    LLVMValueRef access;
    struct sum address;
    int64_t bytes;
    LLVMValueRef buffer; /* as from underlying_pointer */
    guint order;         /* in the block */
};

static void join_run(const struct member *run, unsigned count)
{
    bool stores = LLVMIsAStoreInst(run[0].access);
    unsigned anchor = 0; /* the first load, or the last store */
    for (unsigned i = 1; i < count; i++)
        if ((run[i].order > run[anchor].order) == stores)
            anchor = i;
    g_autoptr(LLVMBuilder) builder = builder_for(run[0].access);
    position_before(builder, run[anchor].access);
    LLVMValueRef address = build_constant_offset(builder, accessed_address(run[anchor].access),
                                                 -element_size_of(run[0].access) * anchor);
    LLVMTypeRef type = LLVMVectorType(accessed_type(run[0].access), count);
    LLVMTypeRef index = LLVMInt32TypeInContext(context_of(address));

    LLVMValueRef vector = stores ? LLVMGetPoison(type) : LLVMBuildLoad2(builder, type, address, "");
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef access = run[i].access;
        if (stores) {
            LLVMValueRef field =
                LLVMBuildBitCast(builder, LLVMGetOperand(access, 0), element_type(type), "");
            vector = LLVMBuildInsertElement(builder, vector, field, integer_of(index, i), "");
        } else {
            LLVMValueRef field = LLVMBuildExtractElement(builder, vector, integer_of(index, i), "");
            LLVMReplaceAllUsesWith(access,
                                   LLVMBuildBitCast(builder, field, LLVMTypeOf(access), ""));
        }
    }
    LLVMSetAlignment(stores ? LLVMBuildStore(builder, vector, address) : vector, 1);
    for (unsigned i = 0; i < count; i++)
        LLVMInstructionEraseFromParent(run[i].access);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->address.terms != b->address.terms)
        return a->address.terms < b->address.terms ? -1 : 1;
    return (a->address.constant > b->address.constant) -
           (a->address.constant < b->address.constant);
}

static bool follows(const struct member *next, const struct member *last)
{
    return element_size_of(next->access) == element_size_of(last->access) &&
           next->address.terms == last->address.terms &&
           (uint64_t)next->address.constant - (uint64_t)last->address.constant ==
               (uint64_t)element_size_of(last->access);
}

static bool is_separate_buffer(LLVMValueRef pointer)
{
    return LLVMIsAArgument(pointer) &&
           find_attribute(LLVMGetParamParent(pointer), parameter_index(pointer) + 1, "noalias");
}

static bool may_overlap(const struct member *a, const struct member *b)
{
    if (a->address.terms == b->address.terms) {
        int64_t distance = (int32_t)sum_distance(a->address, b->address);
        return distance < a->bytes && distance > -b->bytes;
    }
    if (LLVMTypeOf(accessed_address(a->access)) != LLVMTypeOf(accessed_address(b->access)) &&
        a->buffer && b->buffer && a->buffer != b->buffer)
        return false;
    return !a->buffer || !b->buffer || a->buffer == b->buffer ||
           !(is_separate_buffer(a->buffer) || is_separate_buffer(b->buffer));
}

/* Whether `access` may change places with all of `others`. */
static bool may_pass(const GArray *others, const struct member *access)
{
    for (guint i = 0; i < others->len; i++)
        if (may_overlap(&g_array_index(others, struct member, i), access))
            return false;
    return others->len < MOST_PASSED;
}

/* Moves the runs among `members`, which may be reordered freely, to `runs`. */
static void find_runs(const struct analysis *analysis, GArray *members, GPtrArray *runs)
{
    g_array_sort(members, compare_members);
    for (guint first = 0, count; first < members->len; first += count) {
        const struct member *run = &g_array_index(members, struct member, first);
        int64_t room = joinable_elements(analysis, run->access);
        for (count = 1;
             first + count < members->len && count < room && follows(&run[count], &run[count - 1]);)
            count++;
        while (count > 4 && count != room && (count & (count - 1)))
            count--;
        if (count > 1)
            g_ptr_array_add(
                runs,
                g_array_append_vals(g_array_new(false, false, sizeof(struct member)), run, count));
    }
    g_array_set_size(members, 0);
}

/* Loads move up to the first of their run, and stores down to the last. */
static void find_runs_in_block(const struct analysis *analysis, LLVMBasicBlockRef block,
                               GPtrArray *runs)
{
    g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct member));
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(struct member));
    g_autoptr(GArray) stores_among_loads = g_array_new(false, false, sizeof(struct member));
    guint order = 0;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_per_item(instruction) || LLVMIsATerminatorInst(instruction) ||
            LLVMIsAFenceInst(instruction)) {
            find_runs(analysis, loads, runs);
            find_runs(analysis, stores, runs);
        }
        if (!is_plain_access(instruction))
            continue;
        LLVMValueRef address = accessed_address(instruction);
        struct member member = {instruction, address_sum(instruction, analysis->small_objects),
                                (int64_t)LLVMStoreSizeOfType(layout_of(analysis->flow->function),
                                                             accessed_type(instruction)),
                                underlying_pointer(address), order++};
        bool is_store = LLVMIsAStoreInst(instruction),
             joins = joinable_elements(analysis, instruction) > 1;
        if (!may_pass(stores, &member))
            find_runs(analysis, stores, runs);
        if (joins && !is_store && !may_pass(stores_among_loads, &member))
            find_runs(analysis, loads, runs);
        /* Stores that are still open may yet move down past the next load. */
        if (!loads->len)
            g_array_append_vals(g_array_set_size(stores_among_loads, 0), stores->data, stores->len);
        if (is_store)
            g_array_append_val(stores_among_loads, member);
        if (joins)
            g_array_append_val(is_store ? stores : loads, member);
    }
}

/* As vload4 in a stencil does. Each of its components has a short stride, but the whole has none.
 */
static bool overlaps_neighbours(const struct analysis *analysis, LLVMValueRef load)
{
    if (!LLVMIsALoadInst(load) || !is_plain_access(load) || !is_vector(LLVMTypeOf(load)))
        return false;
    int64_t index;
    FOR_EACH_USE (use, load)
        if (!LLVMIsAExtractElementInst(LLVMGetUser(use)) ||
            !constant_value(LLVMGetOperand(LLVMGetUser(use), 1), &index))
            return false;
    struct stride stride = shape_of(analysis, accessed_address(load)).along[AXIS_LANE];
    return stride.step > 0 && stride.step < element_size_of(load) * element_count(LLVMTypeOf(load));
}

static void split_load(LLVMValueRef load)
{
    g_autoptr(LLVMBuilder) builder = builder_for(load);
    g_autoptr(GPtrArray) extractions = users_of(load);
    position_before(builder, load);
    FOR_EACH (LLVMValueRef, extraction, extractions) {
        int64_t offset = element_size_of(load) *
                         (int64_t)LLVMConstIntGetZExtValue(LLVMGetOperand(extraction, 1));
        LLVMValueRef component =
            LLVMBuildLoad2(builder, LLVMTypeOf(extraction),
                           build_constant_offset(builder, accessed_address(load), offset), "");
        LLVMSetAlignment(component, MIN(LLVMGetAlignment(load), (unsigned)element_size_of(load)));
        replace_instruction(extraction, component);
    }
    LLVMInstructionEraseFromParent(load);
}

/* The analysis is stale if this returns true. */
static bool regroup_accesses(const struct analysis *analysis)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) overlapping = g_ptr_array_new();
    FOR_EACH_BLOCK (block, analysis->flow->function) {
        find_runs_in_block(analysis, block, runs);
        FOR_EACH_INSTRUCTION (load, block)
            if (overlaps_neighbours(analysis, load))
                g_ptr_array_add(overlapping, load);
    }
    FOR_EACH (GArray *, run, runs)
        join_run((struct member *)run->data, run->len);
    FOR_EACH (LLVMValueRef, load, overlapping)
        split_load(load);
    return runs->len || overlapping->len;
}

void join_accesses(struct body *body)
{
    for (unsigned i = 0; i < body->region_count; i++) {
        struct region *region = &body->regions[i];
        if (region->probe && regroup_accesses(region->probe)) {
            analysis_destroy(region->probe);
            region->probe = analyse_probe(body, region->flow);
        }
    }
}
