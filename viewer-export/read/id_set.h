/* The ids that each process has described. Ids are given out in turn, so one takes about a bit. */
#pragma once

#include "tracepoints/events.h"

#include <glib.h>
#include <stdbool.h>

struct described_id {
    uint32_t process;
    enum event_type type; /* of the description */
    uint32_t id;
    uint64_t contents; /* keeps apart descriptions of one id that differ; most ids must share it */
};

GHashTable *id_set_new(void);
bool id_set_contains(GHashTable *set, struct described_id id);
/* Tells whether the id is new. */
bool id_set_add(GHashTable *set, struct described_id id);
