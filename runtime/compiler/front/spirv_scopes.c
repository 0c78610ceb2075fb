#include "runtime/compiler/front/spirv_scopes.h"

#include "runtime/compiler/front/spirv_words.h"

#include <string.h>

#define INSTRUCTION_SET "OpenCL.DebugInfo.100"
enum debug_instruction {
    DEBUG_INFO_NONE = 0,
    DEBUG_COMPILATION_UNIT = 1,
    DEBUG_TYPE_FUNCTION = 8,
    DEBUG_FUNCTION = 20,
    DEBUG_LEXICAL_BLOCK_DISCRIMINATOR = 22,
    DEBUG_SCOPE = 23,
    DEBUG_SOURCE = 35,
};
enum { DEBUG_VERSION = 0x10000, DWARF_VERSION = 5, LANGUAGE_OPENCL_C = 3, FLAG_IS_DEFINITION = 8 };

/* The parts of a module that get new instructions at their ends. */
enum part { PART_STRINGS, PART_DECLARATIONS, PART_FUNCTIONS, PART_COUNT };

struct scopes {
    GArray *parts[PART_COUNT];
    GHashTable *names;   /* of functions, by id */
    GHashTable *sources; /* the DebugSource of each file's OpString */
    uint32_t bound, set, void_type, none, unit, function_type;
    uint32_t function, function_file; /* the current DebugFunction, or 0 */
    uint32_t file;                    /* that of the current scope */
};

static uint32_t emit_named(struct scopes *scopes, enum spirv_opcode opcode, const char *text)
{
    enum { MAX_BYTES = 4096 };
    size_t length = MIN(strlen(text), MAX_BYTES), count = 2 + length / sizeof(uint32_t);
    uint32_t operands[2 + MAX_BYTES / sizeof(uint32_t)] = {scopes->bound};
    memcpy(operands + 1, text, length);
    spirv_emit(scopes->parts[PART_STRINGS], opcode, operands, count);
    return scopes->bound++;
}

/* Gives the new instruction's id. Its operands must not emit anything themselves. */
#define EMIT_DEBUG(scopes, part, ...)                                                              \
    (EMIT((scopes)->parts[part], OP_EXT_INST, (scopes)->void_type, (scopes)->bound, (scopes)->set, \
          __VA_ARGS__),                                                                            \
     (scopes)->bound++)
#define DECLARE(scopes, ...) EMIT_DEBUG(scopes, PART_DECLARATIONS, __VA_ARGS__)

static uint32_t source_of(struct scopes *scopes, uint32_t file)
{
    uint32_t source =
        GPOINTER_TO_UINT(g_hash_table_lookup(scopes->sources, GUINT_TO_POINTER(file)));
    if (source)
        return source;
    if (!scopes->none)
        scopes->none = DECLARE(scopes, DEBUG_INFO_NONE);
    source = DECLARE(scopes, DEBUG_SOURCE, file, scopes->none);
    g_hash_table_insert(scopes->sources, GUINT_TO_POINTER(file), GUINT_TO_POINTER(source));
    if (!scopes->unit) {
        scopes->unit = DECLARE(scopes, DEBUG_COMPILATION_UNIT, DEBUG_VERSION, DWARF_VERSION, source,
                               LANGUAGE_OPENCL_C);
        scopes->function_type = DECLARE(scopes, DEBUG_TYPE_FUNCTION, 0, scopes->void_type);
    }
    return source;
}

/* A function is taken to start at its first line. */
static void begin_function(struct scopes *scopes, const uint32_t *function)
{
    const uint32_t *line = function;
    while (spirv_opcode(line) != OP_LINE && spirv_opcode(line) != OP_FUNCTION_END)
        line += spirv_length(line);
    scopes->function = 0;
    if (spirv_opcode(line) != OP_LINE)
        return;
    uint32_t id = spirv_word(function, 2), number = spirv_word(line, 2);
    uint32_t name = emit_named(scopes, OP_STRING,
                               g_hash_table_lookup(scopes->names, GUINT_TO_POINTER(id)) ?: "?");
    scopes->function_file = spirv_word(line, 1);
    uint32_t source = source_of(scopes, scopes->function_file);
    scopes->function = DECLARE(scopes, DEBUG_FUNCTION, name, scopes->function_type, source, number,
                               0, scopes->unit, name, FLAG_IS_DEFINITION, number, id, scopes->none);
}

static void enter_scope(struct scopes *scopes, uint32_t file)
{
    uint32_t scope = scopes->function, source = source_of(scopes, file);
    if (file != scopes->function_file)
        scope = DECLARE(scopes, DEBUG_LEXICAL_BLOCK_DISCRIMINATOR, source, 0, scope);
    (void)EMIT_DEBUG(scopes, PART_FUNCTIONS, DEBUG_SCOPE, scope);
    scopes->file = file;
}

static void follow_code(struct scopes *scopes, const uint32_t *instruction)
{
    enum spirv_opcode opcode = spirv_opcode(instruction);
    if (opcode == OP_FUNCTION)
        begin_function(scopes, instruction);
    if (opcode == OP_FUNCTION_END)
        scopes->file = 0; /* which also holds until the first block */
    if (opcode == OP_LABEL && scopes->function)
        enter_scope(scopes, scopes->function_file);
    if (opcode == OP_LINE && scopes->file && scopes->file != spirv_word(instruction, 1))
        enter_scope(scopes, spirv_word(instruction, 1));
}

static void follow_declaration(struct scopes *scopes, const uint32_t *instruction)
{
    uint32_t at = spirv_opcode(instruction) == OP_ENTRY_POINT ? 2 : 1;
    void *id = GUINT_TO_POINTER(spirv_word(instruction, at));
    if ((at == 2 || spirv_opcode(instruction) == OP_NAME) &&
        !g_hash_table_contains(scopes->names, id))
        g_hash_table_insert(scopes->names, id, spirv_text(instruction, at + 1));
    if (spirv_opcode(instruction) == OP_TYPE_VOID)
        scopes->void_type = spirv_word(instruction, 1);
}

static bool needs_scopes(struct spirv module)
{
    bool has_lines = false, has_void = false;
    FOR_EACH_SPIRV (instruction, module) {
        has_lines |= spirv_opcode(instruction) == OP_LINE;
        has_void |= spirv_opcode(instruction) == OP_TYPE_VOID;
        if (spirv_opcode(instruction) != OP_EXT_INST_IMPORT)
            continue;
        g_autofree char *name = spirv_text(instruction, 2);
        if (strstr(name, "DebugInfo") || g_str_equal(name, "SPIRV.debug"))
            return false;
    }
    return has_lines && has_void;
}

GArray *spirv_add_scopes(struct spirv module)
{
    if (!needs_scopes(module))
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    struct scopes scopes = {
        .names = names, .sources = sources, .bound = module.words[SPIRV_ID_BOUND]};
    for (enum part part = 0; part < PART_COUNT; part++)
        scopes.parts[part] = g_array_new(false, false, sizeof(uint32_t));
    GArray *words = g_array_append_vals(scopes.parts[0], module.words, SPIRV_HEADER_WORDS);

    enum part part = PART_STRINGS;
    FOR_EACH_SPIRV (instruction, module) {
        enum spirv_opcode opcode = spirv_opcode(instruction);
        if (opcode == OP_MEMORY_MODEL)
            scopes.set = emit_named(&scopes, OP_EXT_INST_IMPORT, INSTRUCTION_SET);
        if (opcode == OP_FUNCTION)
            part = PART_FUNCTIONS;
        g_array_append_vals(scopes.parts[part], instruction, spirv_length(instruction));
        if (part == PART_FUNCTIONS)
            follow_code(&scopes, instruction);
        else
            follow_declaration(&scopes, instruction);
        if (opcode == OP_STRING && part == PART_STRINGS)
            part = PART_DECLARATIONS;
    }
    for (part = PART_DECLARATIONS; part < PART_COUNT; part++) {
        g_array_append_vals(words, scopes.parts[part]->data, scopes.parts[part]->len);
        g_array_unref(scopes.parts[part]);
    }
    g_array_index(words, uint32_t, SPIRV_ID_BOUND) = scopes.bound;
    return words;
}
