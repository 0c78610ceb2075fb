/* The translator keeps an OpLine only inside a scope of the DebugInfo extended instructions. */
#pragma once

#include "runtime/compiler/protocol/spirv.h"

#include <glib.h>

/* Gives the module's words with a scope for each function. Returns NULL if it has no lines, or has
 * scopes of its own. */
GArray *spirv_add_scopes(struct spirv module);
