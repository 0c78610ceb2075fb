/* What is the same for both sources: hosts are put on one clock, repeated descriptions are dropped,
 * and values that index tables are checked. */
#include "viewer-export/read/reader.h"

#include "tracepoints/entry_points.h"
#include "tracepoints/recording_format.h"
#include "viewer-export/read/discovery.h"
#include "viewer-export/read/source.h"

struct reader {
    char *directory;
    struct source *source;
    GArray *clocks;
    GArray *shifts;           /* what is added to each process's times */
    GHashTable *descriptions; /* the hashes of those that were given */
    bool is_description[EVENT_TYPE_COUNT];
    struct event shifted;
};

struct reader *reader_open(const char *directory, GError **error)
{
    struct reader *reader = g_new0(struct reader, 1);
    reader->directory = g_strdup(directory);
    reader->clocks = g_array_new(false, false, sizeof(struct host_clock));
    reader->shifts = g_array_new(false, true, sizeof(uint64_t));
    reader->descriptions = g_hash_table_new(NULL, NULL);
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
        reader->is_description[type] = event_is_description(type);

    struct discovery found;
    GError *failure = NULL;
    if (discovery_search(&found, directory, &failure))
        reader->source = recording_source_open(found.process_files, reader->clocks, &failure);
    discovery_clear(&found);
    if (reader->source)
        return reader;
    g_propagate_error(error, failure);
    reader_close(reader);
    return NULL;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    if (reader->source)
        reader->source->close(reader->source);
    g_hash_table_unref(reader->descriptions);
    g_array_unref(reader->shifts);
    g_array_unref(reader->clocks);
    g_free(reader->directory);
    g_free(reader);
}

/* Hosts are aligned by their wall clocks, on the one that booted first. Processes of one host share
 * a shift, so a step of its wall clock does not move them against each other. */
static uint64_t find_shift(const GArray *clocks, struct host_clock own)
{
    uint64_t earliest = UINT64_MAX, host = UINT64_MAX;
    for (guint i = 0; i < clocks->len; i++) {
        struct host_clock clock = g_array_index(clocks, struct host_clock, i);
        if (clock.epoch)
            earliest = min_u64(earliest, clock.epoch);
        if (clock.epoch && clock.identity == own.identity)
            host = min_u64(host, clock.epoch);
    }
    return host == UINT64_MAX ? 0 : host - earliest;
}

static const struct event *shift_times(struct reader *reader, const struct event *event,
                                       uint64_t shift)
{
    reader->shifted = *event;
    const struct event_schema *schema = event_schema(event->type);
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].type == FIELD_TIME)
            *(uint64_t *)event_field(&reader->shifted, schema->fields[i].offset) += shift;
    return &reader->shifted;
}

static uint64_t hash_description(struct event *event)
{
    uint64_t identity[] = {event->type, event->process,
                           event->type == EVENT_thread_name ? event->thread : 0};
    uint64_t hash = XXH3_64bits(identity, sizeof identity);
    /* A process starts once, whatever is said of it later. */
    if (event->type == EVENT_process_start)
        return hash;
    const struct event_schema *schema = event_schema(event->type);
    for (size_t i = 0; i < schema->field_count; i++) {
        struct bytes value =
            field_bytes(event_field(event, schema->fields[i].offset), schema->fields[i].type);
        hash = XXH3_64bits_withSeed(value.data, value.size, hash);
    }
    return hash;
}

static const char *find_nonsense(const struct event *event)
{
    if (event->type == EVENT_call) {
        const struct entry_point *entry = entry_point_find(event->call.function);
        if (!entry)
            return "a call to an unknown function";
        uint32_t count = event->call.arguments.count;
        if (count < entry->argument_count || (count > entry->argument_count && !entry->list))
            return "a call with the wrong number of arguments";
    } else if (event->type == EVENT_enqueue_transfer) {
        if (event->enqueue_transfer.direction >= TRANSFER_DIRECTION_COUNT)
            return "an unknown kind of transfer";
    }
    return NULL;
}

const struct event *reader_next(struct reader *reader, GError **error)
{
    GError *failure = NULL;
    struct event *event;
    do
        event = reader->source->next(reader->source, &failure);
    while (event && reader->is_description[event->type] &&
           !g_hash_table_add(reader->descriptions, GSIZE_TO_POINTER(hash_description(event))));

    const char *nonsense = event ? find_nonsense(event) : NULL;
    if (UNLIKELY(nonsense))
        g_set_error(&failure, READER_ERROR, READER_ERROR_CORRUPT,
                    "%s is corrupt, or from a newer clscope: it holds %s", reader->directory,
                    nonsense);
    if (UNLIKELY(failure))
        g_propagate_error(error, failure);
    if (UNLIKELY(failure || !event))
        return NULL;

    if (UNLIKELY(event->type == EVENT_process_start)) {
        g_array_set_size(reader->shifts, MAX(reader->shifts->len, event->process + 1));
        g_array_index(reader->shifts, uint64_t, event->process) =
            find_shift(reader->clocks, host_clock_of(&event->process_start));
    }
    uint64_t shift = g_array_index(reader->shifts, uint64_t, event->process);
    return UNLIKELY(shift) ? shift_times(reader, event, shift) : event;
}

double reader_progress(const struct reader *reader)
{
    return reader->source->progress(reader->source);
}
