/* Reads one process's file of a recording, merging its threads' chunks by their stamps. Only the
 * chunks that are in use at one instant are in memory. */
#pragma once

#include "viewer-export/read/source.h"

struct process_file;

struct process_file *process_file_open(const char *path, GError **error);
void process_file_close(struct process_file *file);

/* Gives process_start, the recorded events, `lost` if any were or the file is damaged, and
 * process_end if it is whole. Then it gives NULL. `error` may not be NULL. */
struct event *process_file_next(struct process_file *file, GError **error);

uint64_t process_file_bytes_read(const struct process_file *file);

/* Equal for all copies of a file, or 0 if that cannot be told. `start` is its first event. */
uint64_t process_file_identity(const struct process_file *file,
                               const struct process_start_event *start);
