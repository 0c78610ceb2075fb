/* Reads CTF traces through libbabeltrace2, as one run of messages in order of time. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

struct ctf_graph;

/* Those of `paths` that hold no CTF are passed over. `directory` is for messages. */
struct ctf_graph *ctf_graph_open(const char *directory, GPtrArray *paths, GError **error);
void ctf_graph_close(struct ctf_graph *graph);

/* A message lasts until the next one is read. Gives NULL at the end and on failure. */
const bt_message *ctf_graph_next(struct ctf_graph *graph, GError **error);

/* How much of the traces' time has been read, from 0 to 1. */
double ctf_graph_progress(const struct ctf_graph *graph);
