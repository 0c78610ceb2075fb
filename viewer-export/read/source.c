#include "viewer-export/read/source.h"

#include "tracepoints/recording_format.h"

uint64_t event_hash_description(struct event *event)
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

struct event event_blank(enum event_type type)
{
    struct event event;
    memset(&event, 0, sizeof event);
    event.type = type;
    const struct event_schema *schema = event_schema(type);
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].type == FIELD_TEXT)
            *(const char **)event_field(&event, schema->fields[i].offset) = "";
    return event;
}

bool source_refuse_directory(const char *directory, GError **error)
{
    g_set_error(error, READER_ERROR, READER_ERROR_NO_RECORDING,
                "%s is not a clscope recording or an LTTng trace", directory);
    return false;
}
