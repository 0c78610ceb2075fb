/* Prints what the reader gives, as a JSON object a line. */
#include "tracepoints/entry_points.h"
#include "viewer-export/read/source.h"

#include <inttypes.h>
#include <stdio.h>

static void print_text(const char *text)
{
    putchar('"');
    for (; *text; text++)
        printf((unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
    putchar('"');
}

static void print_field(const void *field, enum field_type type)
{
    struct bytes value = field_bytes(field, type);
    if (type == FIELD_TEXT) {
        print_text(value.data);
    } else if (type == FIELD_BYTES) {
        printf("%u", value.size);
    } else if (type == FIELD_I32) {
        printf("%d", *(const int32_t *)field);
    } else if (type == FIELD_WORDS) {
        const struct words *words = field;
        putchar('[');
        for (uint32_t i = 0; i < words->count; i++)
            printf("%s%" PRIu64, i ? "," : "", words->items[i]);
        putchar(']');
    } else {
        uint64_t number = 0;
        memcpy(&number, value.data, value.size);
        printf("%" PRIu64, number);
    }
}

static void print_event(struct event event)
{
    const struct event_schema *schema = event_schema(event.type);
    printf("{\"event\":\"%s\",\"process\":%u,\"thread\":%u", schema->name, event.process,
           event.thread);
    if (event.type == EVENT_call || event.type == EVENT_repeated_calls)
        printf(",\"name\":\"%s\"",
               entry_point_name(event.type == EVENT_call ? event.call.function
                                                         : event.repeated_calls.function));
    for (size_t i = 0; i < schema->field_count; i++) {
        printf(",\"%s\":", schema->fields[i].name);
        print_field(event_field(&event, schema->fields[i].offset), schema->fields[i].type);
    }
    puts("}");
}

int main(int count, char **words)
{
    g_autoptr(GError) error = NULL;
    struct reader *reader = reader_open(words[count - 1], &error);
    for (const struct event *event; reader && (event = reader_next(reader, &error));)
        print_event(*event);
    reader_close(reader);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
