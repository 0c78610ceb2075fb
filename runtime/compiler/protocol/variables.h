/* A program's variables lie in one block, of which each build for a device has its own instance. */
#pragma once

#include <stdint.h>

enum {
    MAX_VARIABLE_BYTES = 256 << 20,
    MAX_VARIABLE_BLOCK_BYTES = 1 << 30,
    MAX_VARIABLE_ALIGNMENT = 4096,
};

/* Starts a RECORD_VARIABLES. Then come `address_count` offsets, each a uint64_t, and the first
 * bytes of the block, whose rest is zero. The word at each of those offsets holds an offset in the
 * block, to which the block's address is to be added. */
struct variables_header {
    uint64_t block_bytes;
    uint64_t address_count;
};
