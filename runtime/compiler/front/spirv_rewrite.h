/* Rewrites the valid instructions that release 15 of the Khronos translator cannot read. */
#pragma once

#include "runtime/compiler/protocol/spirv.h"

#include <glib.h>

/* Gives the words of an equivalent module, or NULL with the cause in the log. */
GArray *spirv_rewrite(struct spirv module);
