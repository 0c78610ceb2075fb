/* Turns hwloc's cpukinds, which split on any difference at all, into kinds of core. */
#pragma once

#include "runtime/schedule/cores.h"

#include <hwloc.h>

enum core_kind classify_cpu(hwloc_topology_t machine, hwloc_obj_t unit);

/* The top frequency, or 0 when it is unknown. */
unsigned cpu_megahertz(hwloc_topology_t machine, hwloc_obj_t unit);
