/* Hands one file to Perfetto's UI, over HTTP on loopback. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PERFETTO_ORIGIN "https://ui.perfetto.dev"

/* The only port that the UI's security policy lets it fetch from. */
enum { PERFETTO_PORT = 9001 };

/* Returns a listening socket, or -1. A port of 0 is replaced by a free one. */
int trace_server_listen(uint16_t *port, GError **error);

/* Serves the file as /NAME, and nothing else, until it has been fetched whole. */
bool trace_server_run(int listener, int file, const char *name, GError **error);
