#include "viewer-export/read/pieces.h"

struct whole {
    GString *contents;
    uint32_t size;
};

struct pieces {
    GHashTable *wholes; /* by thread and field */
    GPtrArray *given;
};

static void free_whole(void *data)
{
    struct whole *whole = data;
    g_string_free(whole->contents, true);
    g_free(whole);
}

struct pieces *pieces_create(void)
{
    struct pieces *pieces = g_new(struct pieces, 1);
    pieces->wholes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_whole);
    pieces->given = g_ptr_array_new_with_free_func(free_whole);
    return pieces;
}

void pieces_destroy(struct pieces *pieces)
{
    g_hash_table_unref(pieces->wholes);
    g_ptr_array_unref(pieces->given);
    g_free(pieces);
}

static char *make_key(struct event_writer writer, const char *field)
{
    return g_strdup_printf("%u %u %s", writer.image, writer.tid, field);
}

void pieces_add(struct pieces *pieces, struct event_writer writer, const struct piece_event *piece)
{
    g_autofree char *key = make_key(writer, piece->field);
    struct whole *whole = g_hash_table_lookup(pieces->wholes, key);
    if (!whole || !piece->offset) {
        whole = g_new(struct whole, 1);
        *whole = (struct whole){g_string_new(NULL), piece->size};
        g_hash_table_replace(pieces->wholes, g_steal_pointer(&key), whole);
    }
    struct bytes contents = field_bytes(&piece->contents, FIELD_WORDS);
    if (piece->offset == whole->contents->len && piece->size == whole->size)
        g_string_append_len(whole->contents, contents.data, contents.size);
}

bool pieces_complete(struct pieces *pieces, struct event_writer writer, struct event *event)
{
    if (!g_hash_table_size(pieces->wholes))
        return true;
    g_ptr_array_set_size(pieces->given, 0);
    bool complete = true;
    const struct event_schema *schema = event_schema(event->type);
    for (const struct field_schema *field = schema->fields;
         field < schema->fields + schema->field_count; field++) {
        if (field->type != FIELD_TEXT && field->type != FIELD_BYTES)
            continue;
        g_autofree char *key = make_key(writer, field->name), *stored_key = NULL;
        struct whole *whole;
        if (!g_hash_table_steal_extended(pieces->wholes, key, (void **)&stored_key,
                                         (void **)&whole))
            continue;
        g_ptr_array_add(pieces->given, whole);
        void *value = event_field(event, field->offset);
        /* Then the pieces were those of an event that was lost. */
        if (field_bytes(value, field->type).size)
            continue;
        if (whole->contents->len < whole->size)
            complete = false;
        else
            field_point_to(value, field->type, (struct bytes){whole->contents->str, whole->size});
    }
    return complete;
}
