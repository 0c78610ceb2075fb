#include "tracepoints/schema.h"

#include "support/macros.h"

#include <string.h>

#define DESCRIBE_FIELD(type, name) {#name, FIELD_##type, offsetof(__typeof__(*event), name)},
#define DESCRIBE_EVENT(provider, name)                                                      \
    case EVENT_##name: {                                                                    \
        const struct name##_event *event;                                                   \
        static const struct field_schema fields[] = {FIELDS_##name(DESCRIBE_FIELD)};        \
        static const struct event_schema schema = {#provider, #name, sizeof *event, fields, \
                                                   ARRAY_LENGTH(fields)};                   \
        return &schema;                                                                     \
    }

const struct event_schema *event_schema(enum event_type type)
{
    switch (type) {
        EVENTS(DESCRIBE_EVENT)
    default:
        __builtin_unreachable();
    }
}

enum event_type event_type_find(const char *name)
{
    enum event_type type = 0;
    while (type < EVENT_TYPE_COUNT && strcmp(event_schema(type)->name, name) != 0)
        type++;
    return type;
}

const struct field_schema *event_field_find(enum event_type type, const char *name)
{
    const struct event_schema *schema = event_schema(type);
    for (size_t i = 0; i < schema->field_count; i++)
        if (strcmp(schema->fields[i].name, name) == 0)
            return &schema->fields[i];
    return NULL;
}

struct bytes field_bytes(const void *field, enum field_type type)
{
#define TYPE_SIZE(type) sizeof(FIELD_TYPE_##type),
    static const uint32_t sizes[] = {FIELD_TYPES(TYPE_SIZE)};
    const char *const *text = field;
    const struct words *words = field;
    switch (type) {
    case FIELD_TEXT:
        return (struct bytes){*text, (uint32_t)strlen(*text)};
    case FIELD_BYTES:
        return *(const struct bytes *)field;
    case FIELD_WORDS:
        return (struct bytes){words->items, words->count * (uint32_t)sizeof *words->items};
    default:
        return (struct bytes){field, sizes[type]};
    }
}

void field_point_to(void *field, enum field_type type, struct bytes memory)
{
    if (type == FIELD_TEXT)
        *(const char **)field = memory.data;
    else if (type == FIELD_BYTES)
        *(struct bytes *)field = memory;
    else
        *(struct words *)field = (struct words){memory.data, memory.size / sizeof(uint64_t)};
}
