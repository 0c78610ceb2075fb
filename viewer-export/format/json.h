#pragma once

#include "viewer-export/format/table.h"

#include <jansson.h>

/* A string from users' text, which need not be valid UTF-8. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(const GPtrArray *texts);

/* An object with the row's keyed columns, and an array of such objects. */
json_t *json_from_row(const struct table *table, size_t row);
json_t *json_from_table(const struct table *table);
/* The same without one key, which the object around the rows already gives. */
json_t *json_from_nested_table(const struct table *table, const char *key);

/* Prints the value in ASCII, so that a terminal acts on none of it, and releases it. */
void json_print_and_release(json_t *value, FILE *out);

/* Likewise for an object too large to build whole: the keys of `head`, which has at least one, and
 * then lists, a row at a time. */
void json_stream_begin(json_t *head, FILE *out);
void json_stream_begin_list(const char *key, FILE *out);
void json_stream_add_row(json_t *row, bool last, FILE *out);
void json_stream_end_list(FILE *out);
void json_stream_end(FILE *out);
