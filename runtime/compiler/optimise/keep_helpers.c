/* Chooses the functions that stay calls. Inlining all would make build time grow with the number of
 * calls times the size of what they call, or exponentially where helpers call helpers. */
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/optimise/optimise.h"

/* In instructions. */
enum {
    /* Below this, passing arguments and results through memory would cost as much as the work. */
    SMALLEST_HELPER = 200,
    /* Of the copies of one function beyond the first. Generating this much takes about 0.2 s. */
    GENERIC_COPY_BUDGET = 2000,
    /* Inlined code gains from constant arguments and wide tiles, so hot kernels get more. */
    SPECIALISED_COPY_BUDGET = 8000,
    ALWAYS_INLINE_FACTOR = 8,
    /* By which `#pragma unroll` is feared to enlarge a function, until that has been tried. */
    UNROLLING_FACTOR = 64,
};

struct callee {
    uint64_t size; /* with all that is inlined into it */
    bool asks_to_unroll;
    bool must_inline; /* the passes on a kernel's body have to see its code */
};

struct selection {
    GHashTable *callees;
    struct kernel *kernel;
    GPtrArray *to_unroll; /* non-NULL while the sizes are only estimated */
};

static bool uses_local_variable(LLVMValueRef value)
{
    if (LLVMIsAGlobalVariable(value))
        return LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == LOCAL_ADDRESS_SPACE;
    for (int i = 0; !LLVMIsAGlobalValue(value) && i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
        if (LLVMIsAConstant(operand) && uses_local_variable(operand))
            return true;
    }
    return false;
}

/* A loop's node lists itself and its places in the source, and then any hints. */
static bool has_loop_hint(LLVMValueRef instruction)
{
    LLVMValueRef loop =
        LLVMIsABranchInst(instruction) ? get_metadata(instruction, "llvm.loop") : NULL;
    return loop && LLVMGetMDNodeNumOperands(loop) > 3;
}

static uint64_t count_calls(LLVMValueRef function)
{
    uint64_t count = 0;
    FOR_EACH_USE (use, function)
        count++;
    return count;
}

static bool is_too_large(bool is_specialised, LLVMValueRef function, uint64_t size)
{
    uint64_t budget = is_specialised ? SPECIALISED_COPY_BUDGET : GENERIC_COPY_BUDGET;
    bool insists = find_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
    return size >= SMALLEST_HELPER &&
           size * (count_calls(function) - 1) > budget * (insists ? ALWAYS_INLINE_FACTOR : 1);
}

static void decide(struct selection *selection, LLVMValueRef function, struct callee *callee)
{
    if (callee->must_inline || LLVMGetLinkage(function) != LLVMInternalLinkage ||
        attribute_is(function, BUILTIN_ATTRIBUTE, "true"))
        return;
    bool asks = find_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    bool stays = asks || is_too_large(selection->kernel->is_specialised, function, callee->size);
    if (stays && !selection->to_unroll) {
        selection->kernel->has_inlinable_helpers |=
            !asks && !is_too_large(true, function, callee->size);
        remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
        set_attribute(function, HELPER_ATTRIBUTE, "true");
    } else if (!stays && selection->to_unroll && callee->asks_to_unroll &&
               is_too_large(selection->kernel->is_specialised, function,
                            callee->size * UNROLLING_FACTOR)) {
        g_ptr_array_add(selection->to_unroll, function);
    }
    if (stays)
        callee->size = 1;
}

static const struct callee *visit(struct selection *selection, LLVMValueRef function)
{
    struct callee *callee = g_hash_table_lookup(selection->callees, function);
    if (callee)
        return callee;
    callee = g_new0(struct callee, 1);
    g_hash_table_insert(selection->callees, function, callee);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            callee->size++;
            callee->asks_to_unroll |= has_loop_hint(instruction);
            callee->must_inline |= is_barrier(instruction) || is_collective(instruction) ||
                                   is_ordered_access(instruction) ||
                                   LLVMIsAFenceInst(instruction) ||
                                   uses_local_variable(instruction);
            if (!*callee_name(instruction) || LLVMIsDeclaration(LLVMGetCalledValue(instruction)))
                continue;
            const struct callee *inner = visit(selection, LLVMGetCalledValue(instruction));
            callee->size = min_u64(callee->size + inner->size, UINT32_MAX);
            callee->must_inline |= inner->must_inline;
        }
    }
    decide(selection, function, callee);
    return callee;
}

static void visit_kernels(const struct compilation *compilation, GPtrArray *to_unroll)
{
    g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        struct kernel *kernel = &compilation->kernels[i];
        struct selection selection = {callees, kernel, to_unroll};
        visit(&selection, kernel->function);
    }
}

bool keep_helpers(struct compilation *compilation)
{
    g_autoptr(GPtrArray) to_unroll = g_ptr_array_new();
    visit_kernels(compilation, to_unroll);
    if (compilation->optimise &&
        !run_llvm_passes_on(compilation, to_unroll,
                            "function(loop-mssa(loop-rotate),loop(loop-unroll-full),sroa,early-cse,"
                            "instsimplify," SIMPLIFY_CFG ")"))
        return false;
    visit_kernels(compilation, NULL);
    return true;
}
