#pragma once

#include "runtime/compiler/core/body.h"

/* Sets has_barriers, ordered and max_item_steps from the body's code as it is now. */
void find_effects(struct body *body);
