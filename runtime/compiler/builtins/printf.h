#pragma once

#include "runtime/compiler/core/compilation.h"

/* Each call's values are packed by a function of its own, which is never inlined. */
#define PRINTF_PACKER_NAME "clscope.printf"

/* Turns each call to printf into one to the launch's `print`, and sets each kernel's info.prints.
 */
bool lower_printf(struct compilation *compilation);
