#pragma once

#include "runtime/compiler/core/compilation.h"

/* Keeps LLVM's back end from running for ever on some sums of vectors of an odd length. It must
 * follow every optimisation. */
bool freeze_odd_masks(struct compilation *compilation);
