/* Bounds on integers that follow from constants and local ids alone. */
#pragma once

#include "runtime/compiler/core/body.h"

/* Whether the operand of a sext or zext in a region is proved not to wrap from lane to lane, in
 * lanes that are off too. */
bool cannot_wrap(LLVMValueRef conversion);
