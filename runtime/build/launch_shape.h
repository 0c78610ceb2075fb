/* The sizes of a launch that depend on how its kernel was compiled. */
#pragma once

#include "runtime/compiler/protocol/kernel_abi.h"

/* Sets launch->local_size, to divisors of the global size, when the program gave none. */
void launch_choose_local_size(struct kernel_launch *launch, const struct kernel_info *kernel,
                              unsigned workers);

/* Whether the launch is worth code that is compiled for its local size alone. */
bool launch_wants_specialised(const struct kernel_launch *launch,
                              const struct kernel_info *generic);

/* The private memory that each worker needs. */
uint64_t launch_private_bytes(const struct kernel_launch *launch, const struct kernel_info *kernel);
