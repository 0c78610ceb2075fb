/* Tells the report why neighbouring work-items use addresses that are not consecutive. Only a fixed
 * stride can be mended by another layout of the data. No code depends on the answer. */
#include "runtime/compiler/analysis/analysis.h"

enum { DEEPEST_EXPRESSION = 64 };
/* A larger factor is that of a hash. */
enum { LONGEST_STRIDE = 1 << 24, LONGEST_WRAPPED_STRIDE = 1 << 13 };

/* How a value changes from lane to lane. A sum has the later of its terms' patterns. */
enum pattern_kind {
    UNIFORM,
    STEPPED, /* as a quotient of the id: the same in most neighbours */
    NEAR,
    STRIDED,
    COMPUTED,
    LOADED
};

struct walk {
    const struct analysis *analysis;
    GHashTable *known; /* enum pattern_kind, by value */
    uint64_t access_bytes;
};

static bool is_longer(struct stride stride, int64_t step)
{
    return stride.step < -step || stride.step > step;
}

static enum pattern_kind scaled(enum pattern_kind kind)
{
    return kind == NEAR ? STRIDED : kind;
}

static enum pattern_kind pattern_of(struct walk *walk, LLVMValueRef value, unsigned depth);

static enum pattern_kind pattern_of_operand(struct walk *walk, LLVMValueRef instruction,
                                            unsigned operand, unsigned depth)
{
    enum pattern_kind kind = pattern_of(walk, LLVMGetOperand(instruction, operand), depth);
    int64_t field_offset;
    if (LLVMIsAGetElementPtrInst(instruction) && operand > 0 &&
        (uint64_t)gep_scale(instruction, operand, &field_offset) > walk->access_bytes)
        return scaled(kind);
    return kind;
}

static enum pattern_kind pattern_of_result(struct walk *walk, LLVMValueRef instruction,
                                           unsigned depth)
{
    if (LLVMIsALoadInst(instruction) || is_per_item(instruction))
        return LOADED;
    enum pattern_kind kind = UNIFORM;
    unsigned varying = 0, moving = 0;
    for (int i = LLVMIsASelectInst(instruction) ? 1 : 0; i < LLVMGetNumOperands(instruction); i++) {
        enum pattern_kind own = pattern_of_operand(walk, instruction, (unsigned)i, depth);
        kind = MAX(kind, own);
        varying += own != UNIFORM;
        moving += own >= NEAR;
    }
    if (!is_integer(LLVMTypeOf(instruction)) && !is_pointer(LLVMTypeOf(instruction)))
        return MAX(kind, COMPUTED);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMMul:
    case LLVMShl:
        return varying == 1 ? scaled(kind) : MAX(kind, COMPUTED);
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMLShr:
    case LLVMAShr:
        /* These split an id into coordinates, but make a hash of a multiple of it. */
        if (widens_index(instruction))
            return kind;
        return varying == 1 && kind <= NEAR ? STEPPED : MAX(kind, COMPUTED);
    case LLVMURem:
    case LLVMSRem:
    case LLVMAnd:
        if (is_longer(shape_of(walk->analysis, LLVMGetOperand(instruction, 0)).along[AXIS_LANE],
                      LONGEST_WRAPPED_STRIDE))
            return MAX(kind, COMPUTED);
        return varying == 1 ? kind : MAX(kind, COMPUTED);
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMGetElementPtr:
        /* Two terms that both move make a butterfly or a diagonal. */
        return moving < 2 ? kind : MAX(kind, COMPUTED);
    case LLVMXor:
        return MAX(kind, COMPUTED);
    default:
        return kind;
    }
}

static enum pattern_kind pattern_of(struct walk *walk, LLVMValueRef value, unsigned depth)
{
    struct stride stride = shape_of(walk->analysis, value).along[AXIS_LANE];
    uint64_t unit = is_pointer(LLVMTypeOf(value)) ? walk->access_bytes : 1;
    if (stride.kind != STRIDE_ANY && stride.step == 0)
        return stride.kind == STRIDE_CONSTANT ? UNIFORM : STEPPED;
    if (is_longer(stride, LONGEST_STRIDE))
        return COMPUTED;
    if (stride.kind == STRIDE_CONSTANT || stride.kind == STRIDE_LIKELY)
        return is_longer(stride, (int64_t)unit) ? STRIDED : NEAR;
    if (!LLVMIsAInstruction(value) || depth == 0)
        return COMPUTED;
    void *known;
    if (g_hash_table_lookup_extended(walk->known, value, NULL, &known))
        return (enum pattern_kind)GPOINTER_TO_INT(known);
    /* A loop's variable meets itself again, and counts as near until its other terms are known. */
    g_hash_table_insert(walk->known, value, GINT_TO_POINTER(NEAR));
    enum pattern_kind kind = pattern_of_result(walk, value, depth - 1);
    g_hash_table_insert(walk->known, value, GINT_TO_POINTER(kind));
    return kind;
}

void remark_on_pattern(GString *remarks, const struct analysis *analysis, LLVMValueRef access)
{
    LLVMValueRef address = accessed_address(access), function = analysis->flow->function;
    /* The layout of private memory is not the program's to choose. */
    if (!remarks || underlying_pointer(address) == LLVMGetParam(function, PARAMETER_PRIVATE_MEMORY))
        return;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    struct walk walk = {analysis, known,
                        LLVMABISizeOfType(layout_of(function), accessed_type(access))};
    enum pattern_kind kind = pattern_of(&walk, address, DEEPEST_EXPRESSION);
    if (kind == STRIDED)
        add_remark(remarks, REMARK_STRIDED, LLVMInstructionGetDebugLoc(access),
                   "the addresses are a fixed distance apart");
    else if (kind == LOADED)
        add_remark(remarks, REMARK_INDEXED, LLVMInstructionGetDebugLoc(access),
                   "the addresses come from loaded data");
}
