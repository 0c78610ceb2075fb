/* A topology as people and scripts read it. */
#pragma once

#include "runtime/schedule/topology.h"

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

/* Reads hwloc's XML from a file, or this machine when `path` is NULL. */
struct topology *machine_load(const char *path, GError **error);

void machine_print(const struct topology *topology, FILE *out);
json_t *machine_to_json(const struct topology *topology);
