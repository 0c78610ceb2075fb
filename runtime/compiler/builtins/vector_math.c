#include "runtime/compiler/builtins/vector_math.h"

#include "runtime/compiler/builtins/avx512.h"
#include "runtime/compiler/ir/ir.h"

#include <string.h>

static const char sleef_prefix[] = "Sleef_";

/* The library calls Sleef_NAME_uBOUND for doubles and Sleef_NAMEf_uBOUND for floats, and no NAME
 * ends in f. This gives the variant for `bytes` of them, or for one if that is 0. The finz and cinz
 * variants give the same bits at every width, whatever the other lanes hold. */
static char *sleef_name(const char *called, enum instruction_set instruction_set, unsigned bytes)
{
    static const char *const extensions[] = {
        [ISA_SSE4] = "sse4", [ISA_AVX2] = "avx2", [ISA_AVX512] = "avx512f", [ISA_NEON] = "advsimd"};
    const char *bound = g_strrstr(called, "_u");
    if (!g_str_has_prefix(called, sleef_prefix) || !bound)
        return NULL;
    const char *name = called + strlen(sleef_prefix);
    bool is_float = bound[-1] == 'f', fuses = instruction_set != ISA_SSE4;
    return g_strdup_printf("%s%s_%.*s%c%u%s%s", sleef_prefix, fuses ? "finz" : "cinz",
                           (int)(bound - name) - is_float, name, is_float ? 'f' : 'd',
                           bytes ? bytes / (is_float ? 4 : 8) : 1, bound,
                           bytes   ? extensions[instruction_set]
                           : fuses ? "purecfma"
                                   : "purec");
}

char *vector_math_name(const char *scalar_name, enum instruction_set instruction_set)
{
    if (g_str_has_prefix(scalar_name, AVX512_PREFIX))
        return g_strconcat(scalar_name, ".vector", NULL);
    return sleef_name(scalar_name, instruction_set, instruction_set_vector_bytes(instruction_set));
}

bool name_scalar_math(struct compilation *compilation)
{
    FOR_EACH_FUNCTION (function, compilation->module) {
        if (!LLVMIsDeclaration(function) ||
            is_vector(LLVMGetReturnType(LLVMGlobalGetValueType(function))))
            continue;
        g_autofree char *name = sleef_name(name_of(function), compilation->instruction_set, 0);
        if (name)
            LLVMSetValueName2(function, name, strlen(name));
    }
    return true;
}
