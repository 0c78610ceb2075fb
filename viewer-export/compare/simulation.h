/* Fills a comparison by replaying one recording's group costs on the comparison's cores. */
#pragma once

#include "runtime/schedule/topology.h"
#include "viewer-export/compare/stack.h"

/* Every CPU of a machine, at the usual speed of its kind. */
void simulation_cores(const struct topology *topology, struct core_list *cores);

bool simulation_run(struct comparison *comparison, struct stack *stack, const char *directory,
                    GError **error);
