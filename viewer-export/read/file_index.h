/* Opens one process's file of a recording, checks its header and schema, and lists its chunks.
 * Damage costs only the part that it is in. */
#pragma once

#include "tracepoints/recording_format.h"
#include "viewer-export/read/record_decoder.h"

struct chunk_place {
    uint64_t offset;
    uint64_t stamp;
    uint32_t bytes; /* as many as the file has */
    bool cut_off;
};

struct file_index {
    char *path;
    int descriptor;
    uint64_t size;
    /* Of a damaged one, only the version and the schema's hash are kept, as they seem to be. */
    struct file_header header;
    struct record_decoder *decoder;
    GArray *chunks; /* struct chunk_place, in the order of the file */
    uint64_t damaged_bytes;
};

/* Whether a file with a recording's suffix is something else, such as what macOS adds to a copy. */
bool file_is_stray(const char *path);

/* The index must be cleared whether this succeeds or not. */
bool file_index_open(struct file_index *index, const char *path, GError **error);
void file_index_clear(struct file_index *index);

bool file_index_read(const struct file_index *index, void *data, size_t size, uint64_t offset,
                     GError **error);
