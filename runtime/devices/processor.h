#pragma once

#include "runtime/schedule/topology.h"

/* This machine's, read at the first call. NULL after a message if that fails. */
const struct topology *processor_topology(void);
