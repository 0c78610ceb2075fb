#include "runtime/compiler/protocol/instruction_set.h"

#include "support/choice.h"

#include <stddef.h>

#ifdef __x86_64__
static const enum instruction_set lowest = ISA_SSE4;

enum instruction_set instruction_set_of_host(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return ISA_SSE4;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return ISA_AVX2;
    return ISA_AVX512;
}
#else
static const enum instruction_set lowest = ISA_NEON;

enum instruction_set instruction_set_of_host(void)
{
    return ISA_NEON;
}
#endif

bool instruction_set_runs_here(enum instruction_set instruction_set)
{
    return instruction_set >= lowest && instruction_set <= instruction_set_of_host();
}

bool instruction_set_parse(const char *label, const char *name, enum instruction_set *found)
{
    int index = choice_find(label, name, target_choices);
    if (index >= 0)
        *found = lowest + (unsigned)index;
    return index >= 0;
}

unsigned instruction_set_vector_bytes(enum instruction_set instruction_set)
{
    static const unsigned bytes[] = {
        [ISA_SSE4] = 16, [ISA_AVX2] = 32, [ISA_AVX512] = 64, [ISA_NEON] = 16};
    return bytes[instruction_set];
}
