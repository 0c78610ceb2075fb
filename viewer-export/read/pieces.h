/* Puts together the large fields that LTTng carries as `piece` events. */
#pragma once

#include "tracepoints/lttng_sink.h"
#include "viewer-export/read/source.h"

struct pieces;

struct pieces *pieces_create(void);
void pieces_destroy(struct pieces *pieces);

void pieces_add(struct pieces *pieces, struct event_writer writer, const struct piece_event *piece);

/* Fills in the event's fields that came as pieces, which then last until the next call. Fails if
 * one of the pieces was lost. */
bool pieces_complete(struct pieces *pieces, struct event_writer writer, struct event *event);
