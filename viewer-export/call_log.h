#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct call_filter {
    const char *names; /* parts of names or patterns, parted by commas; NULL for every function */
    bool only_errors;
};

/* Prints a line for each call, in the order in which they returned. */
bool call_log_print(const char *directory, struct call_filter filter, FILE *out, GError **error);
