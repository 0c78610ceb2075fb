/* A file of trace packets, compressed in batches, that appears whole or not at all. */
#pragma once

#include "viewer-export/trace/perfetto.pb-c.h"

#include <glib.h>
#include <stdbool.h>

struct packet_file;

struct packet_file *packet_file_open(const char *path, GError **error);
void packet_file_free(struct packet_file *file);

/* A failure shows in packet_file_commit. */
void packet_file_write(struct packet_file *file, const Perfetto__TracePacket *packet);
bool packet_file_commit(struct packet_file *file, GError **error);
