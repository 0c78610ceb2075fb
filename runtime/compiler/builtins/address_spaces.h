/* to_global, to_local, to_private and get_fence. */
#pragma once

#include "runtime/compiler/core/compilation.h"

/* Takes a generic pointer, and gives the number of the address space that it points into. Later
 * passes replace its calls. */
#define SPACE_QUERY_NAME "clscope.address_space"

/* Whether it is clang's unmangled name for one of the three conversions. */
bool is_space_conversion(const char *symbol);

/* Defines those of the four that the program calls. */
void define_space_builtins(struct compilation *compilation);
