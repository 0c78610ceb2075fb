/* The machine that kernels are compiled for: this one, unless CLSCOPE_TARGET names a kind. */
#pragma once

#include "runtime/compiler/protocol/bundle.h"

bool target_is_named(void);

/* Adds the records that say what code was made for. Fails if CLSCOPE_TARGET has a bad value. */
bool target_describe(struct bundle *bundle);

/* Whether CLSCOPE_TARGET or CLSCOPE_DISABLE_PASSES asks for other code than those records say. */
bool target_differs(const struct bundle *bundle);

/* Copies those records. */
void target_copy(struct bundle *to, const struct bundle *from);

/* Whether code with those records suits this release and this CPU. */
bool target_accepts(const struct bundle *bundle);
