/* Compiles kernels ahead of their first launch, while few such guesses have been wasted. */
#pragma once

#include "runtime/build/kernel_set.h"

void guess_launch(struct kernel_set *set, size_t index, enum launch_sign sign);

/* Called for a kernel's first launch. `missed` says that the cache did not have its code. */
void guess_learn(struct kernel_set *set, size_t index, bool missed);
