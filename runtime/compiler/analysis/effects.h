#pragma once

#include "runtime/compiler/core/body.h"

/* Sets has_barriers and ordered from the body's code as it is now. */
void find_effects(struct body *body);

/* The same for the simplified code; it also sets may_wait and max_item_steps. */
void find_final_effects(struct body *body);
