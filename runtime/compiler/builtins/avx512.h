/* AVX-512 has instructions that shorten the math functions, and that LLVM does not choose by
 * itself. The library calls each as a scalar function, which the vectoriser widens as it does
 * SLEEF's. */
#pragma once

#include "runtime/compiler/core/compilation.h"

#define AVX512_PREFIX "__clscope_avx512_"

/* Replaces those calls by the instructions. It runs after the vectoriser. */
bool lower_avx512_calls(struct compilation *compilation);
