#pragma once

#include "viewer-export/format/table.h"

#include <jansson.h>

/* A string from users' text, which need not be valid UTF-8. */
json_t *json_from_text(const char *text);

/* An object with the row's keyed columns, and an array of such objects. */
json_t *json_from_row(const struct table *table, size_t row);
json_t *json_from_table(const struct table *table);

/* Prints the value in ASCII, so that a terminal acts on none of it, and releases it. */
void json_print_and_release(json_t *value, FILE *out);

/* The same on one line, between two pieces of text, for a document too large to build whole. */
void json_print_part(const char *before, json_t *value, const char *after, FILE *out);
