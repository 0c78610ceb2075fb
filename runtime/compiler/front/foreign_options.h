/* Options of other vendors' compilers, which mean nothing here. None of them is passed to clang. */
#pragma once

/* How many of the NULL-terminated `words` make up such an option: 1, 2 with a value, or else 0. */
unsigned foreign_option_length(char *const *words);
