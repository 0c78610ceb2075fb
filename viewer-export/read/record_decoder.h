/* Decodes records by the schema that their file carries. Events and fields are matched to today's
 * by name: unknown ones are skipped, and missing ones are left blank. */
#pragma once

#include "viewer-export/read/source.h"

struct record_decoder;

/* Gives NULL for a schema that cannot be understood. */
struct record_decoder *record_decoder_create(const char *schema);
void record_decoder_destroy(struct record_decoder *decoder);

/* Decodes the fields at `*at` and moves past them. MAX_NUMBER_BYTES beyond `end` must be readable.
 * Gives NULL if they are malformed or run past `end`, and an event of type EVENT_TYPE_COUNT for one
 * that is unknown today. */
struct event *record_decode(struct record_decoder *decoder, uint8_t record_type, uint64_t stamp,
                            const uint8_t **at, const uint8_t *end);
