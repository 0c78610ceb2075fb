/* Cuts a long name where it does not differ from others. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The name, made printable and cut to a width, with "..." for each part that is missing. It keeps
 * the parts that tell it from each of `others`, which may include the name itself. Where they do
 * not fit, it ends with "~" and a hash. The caller frees it. */
char *abbreviate(const char *name, const GPtrArray *others, int columns);

/* Whether `abbreviation` could have been made from `name`. */
bool abbreviation_matches(const char *abbreviation, const char *name);
