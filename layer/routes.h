/* The two ways in which calls reach the layer: by symbols that LD_PRELOAD puts ahead of the
 * loader's, and by a table that the loader calls when OPENCL_LAYERS names us. Each misses some
 * programs, so both are on where they can be; call.h keeps a call from counting twice. */
#pragma once

#include "layer/dispatch.h"

LIBRARY_WIDE const struct dispatch exported_wrappers;
LIBRARY_WIDE struct dispatch loader_functions;

/* Where the exported symbols pass calls on to: the loader's functions, or the built-in runtime's
 * where that steps in. NULL until the first call. */
LIBRARY_WIDE const struct dispatch *_Atomic preload_target;

/* Where the loader's table passes calls on to, and that table. */
LIBRARY_WIDE struct dispatch layer_target;
void wrappers_fill_icd(cl_icd_dispatch *icd);

/* Finds the loader, without calling it. */
void routes_find_loader(void);

/* Asks the loader for its platforms, and sets preload_target. */
const struct dispatch *routes_choose_target(void);
