/* Names a processor. Nothing is decided from these names. */
#pragma once

#include <stdint.h>

struct identity {
    const char *vendor;
    uint32_t vendor_id;            /* PCI's */
    const char *microarchitecture; /* as compilers name it, such as "alderlake" */
    char model[128];
};

struct hwloc_topology;
void identify_processor(struct hwloc_topology *machine, struct identity *identity);
