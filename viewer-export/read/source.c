#include "viewer-export/read/source.h"

#include "tracepoints/recording_format.h"

struct host_clock host_clock_of(const struct process_start_event *start)
{
    uint64_t host = XXH3_64bits(start->host, strlen(start->host));
    return (struct host_clock){XXH3_64bits_withSeed(start->boot, strlen(start->boot), host),
                               start->wall_clock_ns - start->started};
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
