/* Arithmetic on halves is done in floats, and each result is rounded. For +, -, * and / that gives
 * the correctly rounded half, since a float has more than twice a half's digits. */
#pragma once

#include "runtime/compiler/builtins/library.h"

/* Rewrites a program's operations on halves, so that only loads, stores and other moves are left.
 * The conversions are the library's, which need no F16C. */
void widen_half_arithmetic(struct library *library);

/* LLVM's optimiser narrows such operations again where the CPU converts halves, and its back ends
 * then do many of them a lane at a time. This undoes the narrowing. */
void rewiden_half_arithmetic(LLVMValueRef function);
