#pragma once

#include "runtime/compiler/core/compilation.h"

/* The name of the function that does the work of `scalar_name` on a full vector register,
 * with every argument and the result widened, or NULL. The caller frees it with g_free. */
char *vector_math_name(const char *scalar_name, enum instruction_set instruction_set);

/* Points the scalar calls to SLEEF that are left at the variants that match the vector ones. */
bool name_scalar_math(struct compilation *compilation);
