#include "runtime/compiler/builtins/vector_math.h"

#include "runtime/compiler/builtins/avx512.h"

/* SLEEF's scalars are Sleef_NAME_uBOUND for doubles and Sleef_NAMEf_uBOUND for floats. The library
 * calls none whose NAME ends in f. */
char *vector_math_name(const char *scalar_name, enum instruction_set instruction_set)
{
    static const struct {
        const char *name;
        unsigned bytes;
    } extensions[] = {
        [ISA_SSE4] = {"sse4", 16},
        [ISA_AVX2] = {"avx2", 32},
        [ISA_AVX512] = {"avx512f", 64},
        [ISA_NEON] = {"advsimd", 16},
    };
    if (g_str_has_prefix(scalar_name, AVX512_PREFIX))
        return g_strconcat(scalar_name, ".vector", NULL);
    const char *bound = g_strrstr(scalar_name, "_u");
    if (!g_str_has_prefix(scalar_name, "Sleef_") || !bound)
        return NULL;
    bool is_float = bound[-1] == 'f';
    return g_strdup_printf("%.*s%c%u%s%s", (int)(bound - scalar_name) - is_float, scalar_name,
                           is_float ? 'f' : 'd',
                           extensions[instruction_set].bytes / (is_float ? 4 : 8), bound,
                           extensions[instruction_set].name);
}
