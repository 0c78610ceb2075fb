#pragma once

#include <stdint.h>

/* The name of a `call` event's function, such as "clFinish", or NULL past the table's end. */
const char *entry_point_name(uint16_t function);
