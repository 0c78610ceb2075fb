#pragma once

/* The layer exports this. Gives its own function of that name if `found` is the loader's, and
 * otherwise `found`. */
void *clscope_substitute(const char *name, void *found);
