#include "runtime/compiler/front/spirv_rewrite.h"

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/front/spirv_words.h"

enum { MAX_NESTING = 255, MAX_COPIED_MEMBERS = 1 << 20 };

struct rewriter {
    GArray *declarations;    /* the header, and all else that precedes the functions */
    GArray *out;             /* those, or the functions */
    GHashTable *definitions; /* the instruction of each type and value, by id */
    uint32_t bound, address_type;
    uint32_t copied_members;
};

/* Emits an instruction with a result type, a new id and two operands, of which 0 is left out. */
static uint32_t emit_value(struct rewriter *rewriter, enum spirv_opcode opcode, uint32_t type,
                           uint32_t a, uint32_t b)
{
    uint32_t id = rewriter->bound++;
    spirv_emit(rewriter->out, opcode, (const uint32_t[]){type, id, a, b}, b ? 4 : 3);
    return id;
}

static uint32_t emit_undefined(struct rewriter *rewriter, uint32_t type)
{
    EMIT(rewriter->declarations, OP_UNDEF, type, rewriter->bound);
    return rewriter->bound++;
}

static const uint32_t *definition(const struct rewriter *rewriter, uint32_t id)
{
    static const uint32_t none = 0;
    return g_hash_table_lookup(rewriter->definitions, GUINT_TO_POINTER(id)) ?: &none;
}

static bool is_type(const uint32_t *instruction)
{
    return spirv_opcode(instruction) >= OP_TYPE_VOID && spirv_opcode(instruction) <= OP_TYPE_PIPE;
}

static uint32_t type_of(const struct rewriter *rewriter, uint32_t value)
{
    return spirv_word(definition(rewriter, value), 1);
}

/* Among and after the types, only an instruction with a result starts with a type's id. */
static void note_definition(struct rewriter *rewriter, uint32_t *instruction)
{
    uint32_t id = spirv_word(instruction, 1);
    if (spirv_opcode(instruction) == OP_TYPE_INT && spirv_word(instruction, 2) == 64)
        rewriter->address_type = id;
    if (!is_type(instruction))
        id = is_type(definition(rewriter, id)) ? spirv_word(instruction, 2) : 0;
    if (id)
        g_hash_table_insert(rewriter->definitions, GUINT_TO_POINTER(id), instruction);
}

static bool rewrite_null(struct rewriter *rewriter, const uint32_t *null)
{
    uint32_t type_id = spirv_word(null, 1), id = spirv_word(null, 2);
    const uint32_t *type = definition(rewriter, type_id);
    if (spirv_opcode(type) == OP_TYPE_BOOL)
        EMIT(rewriter->out, OP_CONSTANT_FALSE, type_id, id);
    else if (spirv_opcode(type) == OP_TYPE_INT || spirv_opcode(type) == OP_TYPE_FLOAT)
        spirv_emit(rewriter->out, OP_CONSTANT, (const uint32_t[]){type_id, id, 0, 0},
                   spirv_word(type, 2) > 32 ? 4 : 3);
    else
        return false;
    return true;
}

/* The source may have memory operands of its own, after the target's. Both get the weaker. */
static void rewrite_memory_copy(struct rewriter *rewriter, const uint32_t *copy)
{
    enum { VOLATILE = 1, ALIGNED = 2 };
    uint32_t target = spirv_word(copy, 1), source = spirv_word(copy, 2);
    uint32_t first = spirv_opcode(copy) == OP_COPY_MEMORY ? 3 : 4;
    uint32_t second = first + (spirv_word(copy, first) & ALIGNED ? 2 : 1);
    second = second < spirv_length(copy) ? second : first;
    uint32_t a = spirv_word(copy, first), b = spirv_word(copy, second);
    uint32_t access = ((a | b) & VOLATILE) | ALIGNED;
    uint32_t alignment =
        a & b & ALIGNED ? MIN(spirv_word(copy, first + 1), spirv_word(copy, second + 1)) : 1;
    if (spirv_opcode(copy) == OP_COPY_MEMORY_SIZED) {
        EMIT(rewriter->out, OP_COPY_MEMORY_SIZED, target, source, spirv_word(copy, 3), access,
             alignment);
        return;
    }
    uint32_t type = spirv_word(definition(rewriter, type_of(rewriter, source)), 3);
    uint32_t value = rewriter->bound++;
    EMIT(rewriter->out, OP_LOAD, type, value, source, access, alignment);
    EMIT(rewriter->out, OP_STORE, target, value, access, alignment);
}

/* Of the modes that name constants, only a required local size changes what a kernel does. */
static bool rewrite_mode(struct rewriter *rewriter, const uint32_t *mode)
{
    enum { LOCAL_SIZE = 17, LOCAL_SIZE_ID = 38 };
    if (spirv_word(mode, 2) != LOCAL_SIZE_ID)
        return true;
    uint32_t sizes[3];
    for (uint32_t d = 0; d < 3; d++) {
        const uint32_t *size = definition(rewriter, spirv_word(mode, 3 + d));
        if (spirv_opcode(size) != OP_CONSTANT && spirv_opcode(size) != OP_SPEC_CONSTANT)
            return build_error(NULL, "LocalSizeId takes only OpConstant and OpSpecConstant here");
        sizes[d] = spirv_word(size, 3);
    }
    EMIT(rewriter->out, OP_EXECUTION_MODE, mode[1], LOCAL_SIZE, sizes[0], sizes[1], sizes[2]);
    return true;
}

static uint32_t emit_address(struct rewriter *rewriter, uint32_t pointer)
{
    if (!rewriter->address_type) {
        rewriter->address_type = rewriter->bound++;
        EMIT(rewriter->declarations, OP_TYPE_INT, rewriter->address_type, 64, 0);
    }
    return emit_value(rewriter, OP_CONVERT_PTR_TO_U, rewriter->address_type, pointer, 0);
}

static void rewrite_pointer_operation(struct rewriter *rewriter, const uint32_t *operation)
{
    uint32_t type = spirv_word(operation, 1), id = spirv_word(operation, 2);
    uint32_t base = spirv_word(operation, 4);
    uint32_t a = emit_address(rewriter, spirv_word(operation, 3)), b = emit_address(rewriter, base);
    if (spirv_opcode(operation) != OP_PTR_DIFF) {
        EMIT(rewriter->out, spirv_opcode(operation) == OP_PTR_EQUAL ? OP_I_EQUAL : OP_I_NOT_EQUAL,
             type, id, a, b);
        return;
    }
    uint32_t wide = rewriter->address_type, one = rewriter->bound++;
    EMIT(rewriter->declarations, OP_CONSTANT, wide, one, 1, 0);
    uint32_t next = emit_value(rewriter, OP_PTR_ACCESS_CHAIN, type_of(rewriter, base), base, one);
    uint32_t stride = emit_value(rewriter, OP_I_SUB, wide, emit_address(rewriter, next), b);
    uint32_t bytes = emit_value(rewriter, OP_I_SUB, wide, a, b);
    if (type == wide)
        EMIT(rewriter->out, OP_S_DIV, type, id, bytes, stride);
    else
        EMIT(rewriter->out, OP_S_CONVERT, type, id,
             emit_value(rewriter, OP_S_DIV, wide, bytes, stride));
}

static uint32_t emit_extract(struct rewriter *rewriter, uint32_t type, uint32_t whole,
                             uint32_t index)
{
    EMIT(rewriter->out, OP_COMPOSITE_EXTRACT, type, rewriter->bound, whole, index);
    return rewriter->bound++;
}

/* A composite that is being put together, a member at a time. */
struct composite {
    uint32_t type, value, filled;
};

static void append_member(struct rewriter *rewriter, struct composite *composite, uint32_t member)
{
    EMIT(rewriter->out, OP_COMPOSITE_INSERT, composite->type, rewriter->bound, member,
         composite->value, composite->filled);
    composite->filled++;
    composite->value = rewriter->bound++;
}

static void define_result(struct rewriter *rewriter, const uint32_t *original, uint32_t value)
{
    EMIT(rewriter->out, OP_COPY_OBJECT, spirv_word(original, 1), spirv_word(original, 2), value);
}

/* The translator takes the constituents to be constants. */
static void rewrite_construction(struct rewriter *rewriter, const uint32_t *construction)
{
    uint32_t type = spirv_word(construction, 1);
    bool is_vector = spirv_opcode(definition(rewriter, type)) == OP_TYPE_VECTOR;
    struct composite whole = {type, emit_undefined(rewriter, type), 0};
    for (uint32_t i = 3; i < spirv_length(construction); i++) {
        const uint32_t *part = definition(rewriter, type_of(rewriter, construction[i]));
        if (!is_vector || spirv_opcode(part) != OP_TYPE_VECTOR) {
            append_member(rewriter, &whole, construction[i]);
            continue;
        }
        for (uint32_t lane = 0; lane < MIN(spirv_word(part, 3), 16); lane++)
            append_member(rewriter, &whole, emit_extract(rewriter, part[2], construction[i], lane));
    }
    define_result(rewriter, construction, whole.value);
}

static uint32_t member_count(const struct rewriter *rewriter, const uint32_t *type)
{
    if (spirv_opcode(type) == OP_TYPE_ARRAY)
        return spirv_word(definition(rewriter, spirv_word(type, 3)), 3);
    return spirv_opcode(type) == OP_TYPE_STRUCT ? spirv_length(type) - 2 : 0;
}

static uint32_t member_type(const uint32_t *type, uint32_t index)
{
    return spirv_word(type, spirv_opcode(type) == OP_TYPE_ARRAY ? 2 : 2 + index);
}

/* Copies a value to a type of the same shape. Returns 0 past the limits. */
// NOLINTNEXTLINE(misc-no-recursion): up to MAX_NESTING
static uint32_t emit_copy(struct rewriter *rewriter, uint32_t value, uint32_t from, uint32_t to,
                          unsigned depth)
{
    if (from == to)
        return value;
    const uint32_t *source = definition(rewriter, from), *target = definition(rewriter, to);
    struct composite whole = {to, emit_undefined(rewriter, to), 0};
    for (uint32_t i = 0; i < member_count(rewriter, target); i++) {
        if (depth == MAX_NESTING || ++rewriter->copied_members > MAX_COPIED_MEMBERS)
            return 0;
        uint32_t member = emit_extract(rewriter, member_type(source, i), value, i);
        member =
            emit_copy(rewriter, member, member_type(source, i), member_type(target, i), depth + 1);
        if (!member)
            return 0;
        append_member(rewriter, &whole, member);
    }
    return whole.value;
}

static bool rewrite_logical_copy(struct rewriter *rewriter, const uint32_t *copy)
{
    uint32_t value = spirv_word(copy, 3);
    value = emit_copy(rewriter, value, type_of(rewriter, value), spirv_word(copy, 1), 0);
    define_result(rewriter, copy, value);
    return value || build_error(NULL,
                                "OpCopyLogical copies more than %d members in all, or a type "
                                "that nests more than %d deep",
                                MAX_COPIED_MEMBERS, MAX_NESTING);
}

static bool rewrite_instruction(struct rewriter *rewriter, const uint32_t *instruction)
{
    bool replaced = true;
    switch (spirv_opcode(instruction)) {
    case OP_DECORATE_STRING: /* a kernel does the same without these */
    case OP_MEMBER_DECORATE_STRING:
    case OP_DECORATE_ID:
    case OP_NOP:
    case OP_SOURCE_CONTINUED:
        break;
    case OP_SOURCE:
        EMIT(rewriter->out, OP_SOURCE, spirv_word(instruction, 1), spirv_word(instruction, 2));
        break;
    case OP_EXECUTION_MODE_ID:
        return rewrite_mode(rewriter, instruction);
    case OP_CONSTANT_NULL:
        replaced = rewrite_null(rewriter, instruction);
        break;
    case OP_COPY_MEMORY:
    case OP_COPY_MEMORY_SIZED:
        rewrite_memory_copy(rewriter, instruction);
        break;
    case OP_PTR_EQUAL:
    case OP_PTR_NOT_EQUAL:
    case OP_PTR_DIFF:
        rewrite_pointer_operation(rewriter, instruction);
        break;
    case OP_COMPOSITE_CONSTRUCT:
        rewrite_construction(rewriter, instruction);
        break;
    case OP_COPY_LOGICAL:
        return rewrite_logical_copy(rewriter, instruction);
    default:
        replaced = false;
    }
    if (!replaced)
        g_array_append_vals(rewriter->out, instruction, spirv_length(instruction));
    return true;
}

GArray *spirv_rewrite(struct spirv module)
{
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) definitions = g_hash_table_new(NULL, NULL);
    struct rewriter rewriter = {.declarations = words,
                                .out = words,
                                .definitions = definitions,
                                .bound = module.words[SPIRV_ID_BOUND]};
    g_array_append_vals(words, module.words, SPIRV_HEADER_WORDS);
    FOR_EACH_SPIRV (instruction, module)
        note_definition(&rewriter, instruction);
    FOR_EACH_SPIRV (instruction, module) {
        if (spirv_opcode(instruction) == OP_FUNCTION)
            rewriter.out = functions;
        if (!rewrite_instruction(&rewriter, instruction))
            return NULL;
    }
    g_array_append_vals(words, functions->data, functions->len);
    g_array_index(words, uint32_t, SPIRV_ID_BOUND) = rewriter.bound;
    return g_steal_pointer(&words);
}
