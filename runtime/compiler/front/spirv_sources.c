#include "runtime/compiler/front/spirv_sources.h"

#include "runtime/compiler/front/sources.h"
#include "runtime/compiler/front/spirv_words.h"
#include "runtime/compiler/ir/debug_info.h"
#include "runtime/compiler/ir/metadata.h"

#include <stdlib.h>
#include <string.h>

/* Of LLVM's DIFile. */
enum file_operand { FILE_NAME, FILE_DIRECTORY, FILE_CHECKSUM, FILE_TEXT };

static void free_string(void *string)
{
    g_string_free(string, true);
}

/* A GString for each OpSource that has a text, by its file's name. */
static GHashTable *embedded_texts(struct spirv module)
{
    GHashTable *texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_string);
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    GString *text = NULL;
    FOR_EACH_SPIRV (instruction, module) {
        enum spirv_opcode opcode = spirv_opcode(instruction);
        if (opcode == OP_STRING)
            g_hash_table_insert(strings, GUINT_TO_POINTER(spirv_word(instruction, 1)), instruction);
        if (opcode == OP_SOURCE) {
            const uint32_t *name =
                g_hash_table_lookup(strings, GUINT_TO_POINTER(spirv_word(instruction, 3)));
            text = name && spirv_word(instruction, 4) ? g_string_new("") : NULL;
            if (text)
                g_hash_table_insert(texts, spirv_text(name, 2), text);
        }
        if (text && (opcode == OP_SOURCE || opcode == OP_SOURCE_CONTINUED)) {
            g_autofree char *part = spirv_text(instruction, opcode == OP_SOURCE ? 4 : 1);
            g_string_append(text, part);
        }
    }
    return texts;
}

static char *file_operand(LLVMValueRef file, enum file_operand operand)
{
    return LLVMGetOperand(file, operand) ? metadata_text(file, operand) : g_strdup("");
}

/* Returns NULL unless the file is there, and is the one that was compiled as far as can be told. */
static char *read_from_disk(const char *path, const char *checksum, struct bundle *reply)
{
    enum { MD5_DIGITS = 32, SHA1_DIGITS = 40 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char *text = sources_add_dependency(path, now, reply);
    GChecksumType type = strlen(checksum) == MD5_DIGITS    ? G_CHECKSUM_MD5
                         : strlen(checksum) == SHA1_DIGITS ? G_CHECKSUM_SHA1
                                                           : G_CHECKSUM_SHA256;
    g_autofree char *found = text ? g_compute_checksum_for_string(type, text, -1) : NULL;
    if (!found || !*checksum || g_ascii_strcasecmp(found, checksum) == 0)
        return text;
    free(text);
    return NULL;
}

static void record_file(struct compilation *compilation, LLVMValueRef file, GHashTable *texts,
                        struct bundle *reply)
{
    g_autofree char *name = file_operand(file, FILE_NAME);
    g_autofree char *directory = file_operand(file, FILE_DIRECTORY);
    g_autofree char *checksum = file_operand(file, FILE_CHECKSUM);
    g_autofree char *own_text = file_operand(file, FILE_TEXT);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
    const GString *embedded = g_hash_table_lookup(texts, path) ?: g_hash_table_lookup(texts, name);
    const char *text = embedded ? embedded->str : own_text;
    char *on_disk = *text ? NULL : read_from_disk(path, checksum, reply);
    sources_keep_text(compilation, path, on_disk ?: text, reply);
    free(on_disk);
}

void spirv_record_sources(struct compilation *compilation, struct spirv module,
                          struct bundle *reply)
{
    g_autoptr(GHashTable) texts = embedded_texts(module);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_FUNCTION (function, compilation->module) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                for (LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
                     place && g_hash_table_add(seen, place);
                     place = LLVMDILocationGetInlinedAt(place)) {
                    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(place));
                    if (file && g_hash_table_add(seen, file))
                        record_file(compilation, LLVMMetadataAsValue(compilation->context, file),
                                    texts, reply);
                }
            }
        }
    }
}
