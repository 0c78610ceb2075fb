/* The code of an executable's kernels. What its binary lacks is compiled from the binary's bitcode
 * when it is first asked for: a kernel that the build put off, or one for a single local size. No
 * lock is taken; threads that race each compile a copy, and all use the first. */
#pragma once

#include "runtime/build/executable.h"

struct kernel_set;

/* `binary` must outlast the set. On failure it returns NULL and sets `error`. */
struct kernel_set *kernel_set_create(const struct bundle *binary, const char **error);
void kernel_set_destroy(struct kernel_set *set);

size_t kernel_set_count(const struct kernel_set *set);
const char *kernel_set_name(const struct kernel_set *set, size_t index);

/* Code for any launch. If it cannot be had, this returns NULL and sets `log`. */
const struct kernel_code *kernel_set_generic(struct kernel_set *set, size_t index,
                                             const char **log);

/* Gets all the generic code in one run of the compiler. */
void kernel_set_complete(struct kernel_set *set);

/* The best code for this launch of a kernel that has its generic code. */
const struct kernel_code *kernel_set_code(struct kernel_set *set, size_t index,
                                          const struct kernel_launch *launch);
