/* The machine that kernels are compiled for: this one, unless CLSCOPE_TARGET names a kind. */
#pragma once

#include "runtime/compiler/bundle.h"

bool target_is_named(void);

/* Adds the records that say what code was made for. Fails if CLSCOPE_TARGET has a bad value. */
bool target_describe(struct bundle *bundle);

/* Whether CLSCOPE_TARGET asks for another instruction set than those records have. */
bool target_differs(const struct bundle *bundle);

/* Copies those records. */
void target_copy(struct bundle *to, const struct bundle *from);

/* Whether code with those records suits this release and this CPU. */
bool target_accepts(const struct bundle *bundle);
