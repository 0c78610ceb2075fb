#pragma once

#include <stdint.h>

/* The positive number in an environment variable, or `fallback`, after a message if the variable
 * holds something else. */
uint64_t setting_number(const char *variable, uint64_t fallback);
