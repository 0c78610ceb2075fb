/* The instruction sets that kernels are compiled for. */
#pragma once

#include <stdbool.h>

enum instruction_set { ISA_SSE4, ISA_AVX2, ISA_AVX512, ISA_NEON };

/* The best that this CPU and its operating system support. */
enum instruction_set instruction_set_of_host(void);

/* Whether this CPU runs all that is compiled for it. */
bool instruction_set_runs_here(enum instruction_set instruction_set);

/* Finds one of this architecture by name, or prints a message that lists them. */
bool instruction_set_parse(const char *label, const char *name, enum instruction_set *found);

unsigned instruction_set_vector_bytes(enum instruction_set instruction_set);
