#pragma once

#include "runtime/compiler/core/body.h"

/* Finds, from its address, which space a generic pointer points into. It must follow
 * place_private_variables. */
void answer_space_queries(struct body *body);
