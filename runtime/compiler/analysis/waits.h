/* Loops in which a work-item may wait for another. Such work-items must run one at a time and in
 * order, as on the basic driver: in lanes, one could spin while its neighbour holds the lock. */
#pragma once

#include "runtime/compiler/analysis/analysis.h"

/* An instruction of a loop that is not proved free of waiting, or NULL. */
LLVMValueRef find_wait(const struct flow *flow);
/* The same within one sub-group, whose work-items also get their turn at a collective. */
LLVMValueRef find_wait_among_lanes(const struct flow *flow);

/* The same for a function in any form. One whose loops cannot be followed may wait. */
bool may_wait(LLVMValueRef function);

/* Whether the loop is one block around a compare-and-exchange that expects the value last seen, and
 * ends when that succeeds. It then ends within two rounds unless another thread interferes. */
bool is_retry_loop(const struct flow *flow, int header);
