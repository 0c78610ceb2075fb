#pragma once

#include <glib.h>

/* " Did you mean 'X'?" for the one of `known` that a mistyped word is closest to, or "" when none
 * is close. The caller frees it. */
char *suggestion_for(const char *word, const GPtrArray *known);
