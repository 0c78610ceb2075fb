/* The sizes of a launch that depend on how its kernel was compiled. */
#pragma once

#include "runtime/compiler/protocol/kernel_abi.h"
#include "runtime/compiler/protocol/protocol.h"

/* Sets launch->local_size, to divisors of the global size, when the program gave none. */
void launch_choose_local_size(struct kernel_launch *launch, const struct kernel_info *kernel,
                              unsigned workers);

/* Whether specialised code would be faster, for a launch that is large enough to matter. */
bool launch_wants_specialised(const struct kernel_launch *launch,
                              const struct kernel_info *generic);

/* What that code is compiled for. Launches whose local size we chose share a few shapes. */
struct launch_shape launch_specialised_shape(const struct kernel_launch *launch,
                                             const struct kernel_info *generic, bool size_is_ours);

/* The private memory that each worker needs. */
uint64_t launch_private_bytes(const struct kernel_launch *launch, const struct kernel_info *kernel);

/* Whether a sub-group of the launch spans two rows of work-items, which this code cannot run. */
bool launch_has_ragged_rows(const struct kernel_launch *launch, const struct kernel_info *kernel);
