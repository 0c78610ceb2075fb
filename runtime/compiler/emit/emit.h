/* From regions to a shared object. */
#pragma once

#include "runtime/compiler/core/body.h"

/* Makes the kernel's entry, which loops over groups, regions and tiles, and frees the regions. */
void build_entry(struct body *body);

/* Adds the struct kernel_table that the runtime looks up. */
bool add_kernel_table(struct compilation *compilation);

/* Generates code and links it. Returns NULL on failure. */
GBytes *emit_shared_object(struct compilation *compilation);
