#include "viewer-export/read/record_decoder.h"

#include "tracepoints/recording_format.h"
#include "tracepoints/schema.h"

struct field_plan {
    enum field_type type;
    void *target;
    GArray *words; /* where a WORDS field's items go */
};

struct event_plan {
    struct event event;
    GArray *fields;
};

struct record_decoder {
    GPtrArray *plans;
    union event_fields discarded;
};

static void clear_field_plan(void *data)
{
    struct field_plan *field = data;
    g_clear_pointer(&field->words, g_array_unref);
}

static void free_event_plan(void *data)
{
    struct event_plan *plan = data;
    g_array_unref(plan->fields);
    g_free(plan);
}

static bool plan_field(struct record_decoder *decoder, struct event_plan *plan, char *declaration)
{
#define TYPE_NAME(type) #type,
    static const char *const type_names[] = {FIELD_TYPES(TYPE_NAME)};
    char *colon = strchr(declaration, ':');
    if (!colon)
        return false;
    *colon = '\0';
    struct field_plan field = {.target = &decoder->discarded};
    while (strcmp(colon + 1, type_names[field.type]) != 0)
        if (++field.type == FIELD_TYPE_COUNT)
            return false;

    const struct field_schema *known = plan->event.type < EVENT_TYPE_COUNT
                                           ? event_field_find(plan->event.type, declaration)
                                           : NULL;
    if (known && known->type == field.type)
        field.target = event_field(&plan->event, known->offset);
    if (field.type == FIELD_WORDS)
        field.words = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(plan->fields, field);
    return true;
}

static bool plan_event(struct record_decoder *decoder, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    enum event_type type = event_type_find(words[0]);
    struct event_plan *plan = g_new(struct event_plan, 1);
    plan->event = type < EVENT_TYPE_COUNT ? event_blank(type) : (struct event){.type = type};
    plan->fields = g_array_new(false, false, sizeof(struct field_plan));
    g_array_set_clear_func(plan->fields, clear_field_plan);
    g_ptr_array_add(decoder->plans, plan);
    for (char **word = words + 1; *word; word++)
        if (!plan_field(decoder, plan, *word))
            return false;
    return true;
}

struct record_decoder *record_decoder_create(const char *schema)
{
    struct record_decoder *decoder = g_new0(struct record_decoder, 1);
    decoder->plans = g_ptr_array_new_with_free_func(free_event_plan);
    g_auto(GStrv) lines = g_strsplit(schema, "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        if (!plan_event(decoder, *line)) {
            record_decoder_destroy(decoder);
            return NULL;
        }
    }
    return decoder;
}

void record_decoder_destroy(struct record_decoder *decoder)
{
    if (!decoder)
        return;
    g_ptr_array_unref(decoder->plans);
    g_free(decoder);
}

static bool decode_words(const struct field_plan *field, uint64_t count, const uint8_t **at,
                         const uint8_t *end)
{
    if (UNLIKELY(count >= field->words->len))
        g_array_set_size(field->words, (guint)count + 1);
    uint64_t *items = (uint64_t *)(void *)field->words->data;
    for (uint64_t i = 0; i < count && *at <= end; i++)
        items[i] = number_get(at);
    *(struct words *)field->target = (struct words){items, (uint32_t)count};
    return *at <= end;
}

static inline bool decode_field(const struct field_plan *field, uint64_t stamp, const uint8_t **at,
                                const uint8_t *end)
{
    uint64_t number = number_get(at);
    if (UNLIKELY(*at > end))
        return false;
    switch (field->type) {
    case FIELD_TIME:
        *(uint64_t *)field->target = stamp - (uint64_t)zigzag_decode(number);
        return true;
    case FIELD_I32:
        *(int32_t *)field->target = (int32_t)zigzag_decode(number);
        return true;
    case FIELD_WORDS:
        return number <= (uint64_t)(end - *at) && decode_words(field, number, at, end);
    case FIELD_TEXT:
    case FIELD_BYTES:
        if (number > (uint64_t)(end - *at))
            return false;
        if (field->type == FIELD_BYTES)
            *(struct bytes *)field->target = (struct bytes){*at, (uint32_t)number};
        else if (number && (*at)[number - 1] == '\0')
            *(const char **)field->target = (const char *)*at;
        else
            return false;
        *at += number;
        return true;
    default:
        field_store_number(field->target, field->type, number);
        return true;
    }
}

struct event *record_decode(struct record_decoder *decoder, uint8_t record_type, uint64_t stamp,
                            const uint8_t **at, const uint8_t *end)
{
    unsigned index = record_type - (unsigned)RECORD_FIRST_EVENT;
    if (index >= decoder->plans->len || *at > end)
        return NULL;
    struct event_plan *plan = decoder->plans->pdata[index];
    const struct field_plan *fields = (void *)plan->fields->data;
    const uint8_t *cursor = *at;
    for (guint i = 0, count = plan->fields->len; i < count; i++)
        if (!decode_field(&fields[i], stamp, &cursor, end))
            return NULL;
    *at = cursor;
    return &plan->event;
}
