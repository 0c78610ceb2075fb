#pragma once

#include "runtime/compiler/compilation.h"

/* Turns each call to printf into one to the launch's `print`, and sets each kernel's info.prints.
 */
bool lower_printf(struct compilation *compilation);
