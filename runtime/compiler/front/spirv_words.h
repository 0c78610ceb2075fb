/* Reads and writes the operands of SPIR-V instructions. */
#pragma once

#include "runtime/compiler/protocol/spirv.h"
#include "support/macros.h"

#include <glib.h>

static inline void spirv_emit(GArray *out, enum spirv_opcode opcode, const uint32_t *operands,
                              size_t count)
{
    uint32_t first = spirv_first_word(opcode, count + 1);
    g_array_append_val(out, first);
    g_array_append_vals(out, operands, (unsigned)count);
}

#define EMIT(out, opcode, ...)                               \
    spirv_emit(out, opcode, (const uint32_t[]){__VA_ARGS__}, \
               sizeof(const uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))

/* The string that starts at this word of an instruction. The caller frees it with g_free. */
static inline char *spirv_text(const uint32_t *instruction, uint32_t first)
{
    uint32_t words = spirv_length(instruction) - MIN(first, spirv_length(instruction));
    return g_strndup(words ? (const char *)(instruction + first) : "", words * sizeof(uint32_t));
}
