#pragma once

#include "runtime/compiler/core/compilation.h"

/* Defines every builtin in use, but for SLEEF's functions and those that group_builtin_of knows.
 * Sets each kernel's info.prints. */
bool link_builtins(struct compilation *compilation);
