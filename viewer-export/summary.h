#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#define TRACE_FILE_NAME "trace.pftrace"

/* Writes the directory's TRACE_FILE_NAME and prints the text report, from one reading. */
bool summarise_recording(const char *directory, FILE *out, GError **error);
