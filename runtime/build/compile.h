#pragma once

#include "runtime/compiler/protocol/protocol.h"

/* Answers a sealed request, from the cache or else by running clscope-cc. The reply has a
 * RECORD_LOG, and must be freed. Fails only when memory runs out. */
bool compile(const struct bundle *request, struct bundle *reply);
