/* libFuzzer's target: reads its input as a process's file, and touches every event. */
#include "tracepoints/entry_points.h"
#include "tracepoints/recording_directory.h"
#include "tracepoints/recording_format.h"
#include "viewer-export/read/source.h"

#include <glib/gstdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *directory, *path;

static void clean_up(void)
{
    g_remove(path);
    g_remove(directory);
}

/* With true checksums, nearly every mutation would be stopped at the door. */
static void repair_checksums(uint8_t *data, size_t size)
{
    struct file_header *header = (void *)data;
    if (size < sizeof *header || header->schema_bytes > size - sizeof *header)
        return;
    header->schema_hash = XXH3_64bits(header + 1, header->schema_bytes);
    header->ended = 0;
    header->hash = file_header_hash(header);
    for (size_t at = CHUNK_ALIGNMENT; at + sizeof(struct chunk_header) <= size;
         at += CHUNK_ALIGNMENT) {
        struct chunk_header *chunk = (void *)(data + at);
        if (memcmp(chunk->magic, CHUNK_MAGIC, strlen(CHUNK_MAGIC)) == 0)
            chunk->seal = (chunk_seal){(uint64_t)chunk->bytes << 32,
                                       chunk_hash(chunk, 0, chunk_salt(header->schema_hash, at))};
    }
}

static void check_event(struct event event, bool first)
{
    g_assert(event.process == 0 && first == (event.type == EVENT_process_start));
    g_assert(event.type != EVENT_call || entry_point_name(event.call.function));
    event_hash_description(&event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!directory) {
        directory = g_dir_make_tmp("clscope-fuzz-XXXXXX", NULL);
        path = g_build_filename(directory, "input-1-1" RECORDING_SUFFIX, NULL);
        atexit(clean_up);
    }
    g_autofree uint8_t *repaired = g_memdup2(data, size);
    if (size % 8 != 7)
        repair_checksums(repaired, size);
    g_remove(path);
    g_file_set_contents_full(path, (char *)repaired ?: "", (gssize)size, G_FILE_SET_CONTENTS_NONE,
                             0600, NULL);

    g_autoptr(GError) error = NULL;
    struct reader *reader = reader_open(directory, &error);
    g_assert(!reader == !!error);
    bool first = true;
    for (const struct event *event; reader && (event = reader_next(reader, &error)); first = false)
        check_event(*event, first);
    g_assert(!reader || reader_progress(reader) <= 1);
    reader_close(reader);
    return 0;
}
