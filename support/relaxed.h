/* For atomic variables that order nothing else, such as estimates and statistics. */
#pragma once

#include <stdatomic.h>

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
