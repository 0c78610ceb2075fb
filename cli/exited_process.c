#include "cli/exited_process.h"

#include "tracepoints/clock.h"
#include "tracepoints/kept_file.h"
#include "tracepoints/recording_directory.h"
#include "viewer-export/read/file_index.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The file of the pid's last image, or NULL. */
static char *find_file(const char *directory, pid_t pid)
{
    struct utsname system;
    uname(&system);
    char *found = NULL;
    for (int number = 1;; number++) {
        char name[NAME_MAX];
        recording_name_file(name, system.nodename, pid, number);
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (access(path, F_OK) != 0)
            return found;
        g_free(found);
        found = g_steal_pointer(&path);
    }
}

/* Where records follow the sealed bytes, the checksum is extended over the whole chunk. Adds the
 * sealed bytes to the header's. */
static bool seal_chunk(struct file_index *index, const struct chunk_place *place, int output)
{
    struct chunk_header start;
    uint8_t next_record = RECORD_NONE;
    if (!file_index_read(index, &start, sizeof start, place->offset, NULL))
        return false;
    uint64_t covered = (uint32_t)start.seal[0], all = place->bytes - sizeof start;
    if (covered < all &&
        !file_index_read(index, &next_record, 1, place->offset + sizeof start + covered, NULL))
        return false;
    index->header.sealed_bytes += next_record == RECORD_NONE ? covered : all;
    if (next_record == RECORD_NONE)
        return true;
    g_autofree struct chunk_header *chunk = g_malloc(place->bytes);
    if (!file_index_read(index, chunk, place->bytes, place->offset, NULL))
        return false;
    chunk->seal = chunk_seal_of(chunk, all, chunk_salt(index->header.schema_hash, place->offset));
    return write_at(output, place->offset, chunk, sizeof *chunk);
}

static void close_file(struct file_index *index, int output)
{
    struct file_header *header = &index->header;
    header->sealed_bytes = 0;
    for (guint i = 0; i < index->chunks->len; i++) {
        const struct chunk_place *place = &g_array_index(index->chunks, struct chunk_place, i);
        if (place->cut_off)
            break;
        if (!seal_chunk(index, place, output))
            return;
        header->file_bytes = place->offset + place->bytes;
    }
    header->ended = clock_monotonic_ns();
    header->abrupt = true;
    header->hash = file_header_hash(header);
    write_at(output, 0, header, sizeof *header);
}

void exited_process_close_file(const char *directory, pid_t pid)
{
    g_autofree char *path = find_file(directory, pid);
    if (!path)
        return;
    struct file_index index;
    bool is_open = file_index_open(&index, path, NULL) && !index.damaged_bytes &&
                   index.header.version == RECORDING_VERSION && !index.header.ended;
    int output = is_open ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (output >= 0) {
        close_file(&index, output);
        close(output);
    }
    file_index_clear(&index);
}
