/* Code for one kernel at one local size, compiled when a launch first calls for it. */
#pragma once

#include "runtime/build/loader.h"

#include <stdatomic.h>

/* A kernel's list of them, which only grows and is read without a lock. It starts as NULL. */
struct variant;

/* Returns NULL when the launch should run the kernel's generic code. */
const struct kernel_code *variant_code(struct variant *_Atomic *list, const struct bundle *binary,
                                       const struct kernel_info *generic,
                                       const struct kernel_launch *launch);

void variants_destroy(struct variant *list);
