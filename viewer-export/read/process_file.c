#include "viewer-export/read/process_file.h"

#include "tracepoints/recording_format.h"
#include "viewer-export/read/record_decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCHEMA_BYTES = 1 << 20, PADDING = 2 * MAX_NUMBER_BYTES };

struct chunk {
    uint64_t offset;
    uint64_t stamp; /* of the next record, once the chunk is loaded */
    uint32_t bytes; /* as many as the file has */
    bool cut_off;
    uint32_t thread;
    uint8_t record_type;
    struct chunk_header *data;
    const uint8_t *at; /* the next record's fields */
    const uint8_t *end;
};

struct process_file {
    char *path;
    int descriptor;
    uint64_t size;
    struct file_header header;
    struct record_decoder *decoder;

    GArray *chunks; /* by their first stamps */
    guint loaded_count;
    GPtrArray *heap;    /* the loaded chunks that have records left */
    struct chunk *used; /* the heap's top, if the last event points into it */
    uint64_t bytes_read;

    enum { NOT_STARTED, READING, LOSS_GIVEN, ENDED } stage;
    struct event made_up;
    struct event *held_back;
};

static bool fail_corrupt(const struct process_file *file, const char *what, uint64_t offset,
                         GError **error)
{
    g_set_error(error, READER_ERROR, READER_ERROR_CORRUPT,
                "%s is corrupt: %s at byte %" PRIu64 ". Move that file away to read the others.",
                file->path, what, offset);
    return false;
}

static bool fail_reading(const struct process_file *file, GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot read %s: %s",
                file->path, g_strerror(errno));
    return false;
}

static bool read_at(const struct process_file *file, void *data, size_t size, uint64_t offset,
                    GError **error)
{
    errno = ENODATA;
    return pread(file->descriptor, data, size, (off_t)offset) == (ssize_t)size ||
           fail_reading(file, error);
}

/* A file that ends within its header or schema has no decoder, and no events. */
static bool read_header(struct process_file *file, GError **error)
{
    struct file_header *header = &file->header;
    size_t present = min_u64(file->size, sizeof *header);
    if (!read_at(file, header, present, 0, error))
        return false;
    if (memcmp(header->magic, RECORDING_MAGIC, min_u64(present, sizeof header->magic)) != 0)
        return fail_corrupt(file, "not the start of a clscope recording", 0, error);
    if (header->version > RECORDING_VERSION) {
        g_set_error(error, READER_ERROR, READER_ERROR_NEWER,
                    "%s has format version %u, newer than the %d that this clscope reads",
                    file->path, header->version, RECORDING_VERSION);
        return false;
    }
    if (present < sizeof *header)
        return true;
    if (!header->version || header->schema_bytes > MAX_SCHEMA_BYTES ||
        header->file_bytes < sizeof *header + header->schema_bytes)
        return fail_corrupt(file, "a bad header", 0, error);
    if (file->size < sizeof *header + header->schema_bytes)
        return true;

    g_autofree char *schema = g_malloc0(header->schema_bytes + 1);
    if (!read_at(file, schema, header->schema_bytes, sizeof *header, error))
        return false;
    if (XXH3_64bits(schema, header->schema_bytes) == header->schema_hash)
        file->decoder = record_decoder_create(schema);
    return file->decoder || fail_corrupt(file, "a bad schema", sizeof *header, error);
}

static bool comes_before(const struct chunk *a, const struct chunk *b)
{
    return a->stamp != b->stamp ? a->stamp < b->stamp : a->offset < b->offset;
}

static int compare_chunks(const void *a, const void *b)
{
    return comes_before(b, a) - comes_before(a, b);
}

static bool list_chunks(struct process_file *file, GError **error)
{
    uint64_t offset = round_up(sizeof file->header + file->header.schema_bytes, CHUNK_ALIGNMENT);
    struct chunk_header header;
    for (; offset + sizeof header <= min_u64(file->size, file->header.file_bytes);
         offset += header.bytes) {
        if (!read_at(file, &header, sizeof header, offset, error))
            return false;
        if (memcmp(header.magic, CHUNK_MAGIC, sizeof header.magic) != 0 || !header.bytes ||
            header.bytes % CHUNK_ALIGNMENT || header.bytes > MAX_CHUNK_BYTES ||
            header.bytes > file->header.file_bytes - offset)
            return fail_corrupt(file, "a bad chunk header", offset, error);
        struct chunk chunk = {.offset = offset, .stamp = header.stamp};
        chunk.bytes = (uint32_t)min_u64(header.bytes, file->size - offset);
        chunk.cut_off = chunk.bytes < header.bytes;
        g_array_append_val(file->chunks, chunk);
    }
    g_array_sort(file->chunks, compare_chunks);
    return true;
}

static void clear_chunk(void *data)
{
    struct chunk *chunk = data;
    g_clear_pointer(&chunk->data, g_free);
}

struct process_file *process_file_open(const char *path, GError **error)
{
    struct process_file *file = g_new0(struct process_file, 1);
    file->path = g_strdup(path);
    file->chunks = g_array_new(false, false, sizeof(struct chunk));
    g_array_set_clear_func(file->chunks, clear_chunk);
    file->heap = g_ptr_array_new();
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);

    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        fail_reading(file, error);
    } else {
        file->size = (uint64_t)status.st_size;
        if (read_header(file, error) && (!file->decoder || list_chunks(file, error)))
            return file;
    }
    process_file_close(file);
    return NULL;
}

void process_file_close(struct process_file *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    record_decoder_destroy(file->decoder);
    g_ptr_array_unref(file->heap);
    g_array_unref(file->chunks);
    g_free(file->path);
    g_free(file);
}

/* Moves on to the fields of the chunk's next event, if it has one. */
static inline bool advance(struct chunk *chunk)
{
    while (chunk->at < chunk->end && *chunk->at != RECORD_NONE) {
        chunk->record_type = *chunk->at++;
        uint64_t number = number_get(&chunk->at);
        if (chunk->record_type != RECORD_THREAD) {
            chunk->stamp += number;
            return true;
        }
        chunk->thread = (uint32_t)number;
    }
    return false;
}

static void heap_push(GPtrArray *heap, struct chunk *chunk)
{
    guint place = heap->len;
    g_ptr_array_add(heap, chunk);
    for (; place && comes_before(chunk, heap->pdata[(place - 1) / 2]); place = (place - 1) / 2)
        heap->pdata[place] = heap->pdata[(place - 1) / 2];
    heap->pdata[place] = chunk;
}

static inline void heap_sink_top(GPtrArray *heap)
{
    void *top = heap->pdata[0];
    guint place = 0;
    for (guint child; (child = 2 * place + 1) < heap->len; place = child) {
        if (child + 1 < heap->len && comes_before(heap->pdata[child + 1], heap->pdata[child]))
            child++;
        if (!comes_before(heap->pdata[child], top))
            break;
        heap->pdata[place] = heap->pdata[child];
    }
    heap->pdata[place] = top;
}

static bool load_chunk(struct process_file *file, struct chunk *chunk, GError **error)
{
    chunk->data = g_malloc(chunk->bytes + PADDING);
    memset((char *)chunk->data + chunk->bytes, 0, PADDING);
    if (!read_at(file, chunk->data, chunk->bytes, chunk->offset, error))
        return false;
    file->bytes_read += chunk->bytes;
    chunk->at = (const uint8_t *)(chunk->data + 1);
    chunk->end = (const uint8_t *)chunk->data + chunk->bytes;

    uint64_t covered = chunk->data->seal[0];
    bool checkable = covered <= (uint64_t)(chunk->end - chunk->at);
    if (checkable ? covered && chunk_hash(chunk->data, covered) != chunk->data->seal[1]
                  : !chunk->cut_off)
        return fail_corrupt(file, "a wrong checksum in the chunk", chunk->offset, error);
    if (advance(chunk))
        heap_push(file->heap, chunk);
    else
        clear_chunk(chunk);
    return true;
}

/* Gives the chunk with the earliest record, or NULL at the end or on failure. */
static inline struct chunk *earliest_chunk(struct process_file *file, GError **error)
{
    GPtrArray *heap = file->heap;
    if (file->used && !advance(file->used))
        clear_chunk(g_ptr_array_remove_index_fast(heap, 0));
    if (file->used && heap->len > 1)
        heap_sink_top(heap);
    file->used = NULL;

    while (file->loaded_count < file->chunks->len) {
        struct chunk *next = &g_array_index(file->chunks, struct chunk, file->loaded_count);
        if (heap->len && !comes_before(next, heap->pdata[0]))
            break;
        file->loaded_count++;
        if (!load_chunk(file, next, error))
            return NULL;
    }
    return heap->len ? heap->pdata[0] : NULL;
}

static struct event *next_record(struct process_file *file, GError **error)
{
    while ((file->used = earliest_chunk(file, error))) {
        struct chunk *chunk = file->used;
        struct event *event =
            record_decode(file->decoder, chunk->record_type, chunk->stamp, &chunk->at, chunk->end);
        if (LIKELY(event && event->type < EVENT_TYPE_COUNT)) {
            event->thread = chunk->thread;
            return event;
        }
        if (!event && !chunk->cut_off) {
            uint64_t within = (uint64_t)(chunk->at - (const uint8_t *)chunk->data);
            fail_corrupt(file, "a bad record", chunk->offset + within, error);
            return NULL;
        }
        if (!event)
            chunk->at = chunk->end;
    }
    return NULL;
}

static struct event *make_up(struct process_file *file, enum event_type type)
{
    file->made_up = event_blank(type);
    file->made_up.thread = file->header.pid;
    return &file->made_up;
}

static struct event *first_event(struct process_file *file, GError **error)
{
    file->stage = READING;
    struct event *event = next_record(file, error);
    if (*error || (event && event->type == EVENT_process_start))
        return event;
    file->held_back = event;
    event = make_up(file, EVENT_process_start);
    event->process_start.pid = file->header.pid;
    event->process_start.rank = -1;
    return event;
}

struct event *process_file_next(struct process_file *file, GError **error)
{
    if (UNLIKELY(file->stage == NOT_STARTED))
        return first_event(file, error);
    if (UNLIKELY(file->held_back))
        return g_steal_pointer(&file->held_back);
    struct event *event = next_record(file, error);
    if (LIKELY(event) || *error)
        return event;

    if (file->stage == READING && file->header.lost_events) {
        file->stage = LOSS_GIVEN;
        event = make_up(file, EVENT_lost);
        event->lost.events = file->header.lost_events;
    } else if (file->stage != ENDED && file->header.ended && file->decoder &&
               file->size >= file->header.file_bytes) {
        file->stage = ENDED;
        event = make_up(file, EVENT_process_end);
        event->process_end.ended = file->header.ended;
    }
    return event;
}

uint64_t process_file_bytes_read(const struct process_file *file)
{
    return file->bytes_read;
}
