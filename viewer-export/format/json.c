#include "viewer-export/format/json.h"

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_from_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < texts->len; i++)
        json_array_append_new(array, json_from_text(texts->pdata[i]));
    return array;
}

static json_t *json_from_cell(const struct cell *cell, enum column_kind kind)
{
    if (cell->type == CELL_TYPE_NONE)
        return json_null();
    if (cell->type == CELL_TYPE_TEXT)
        return json_string(cell->text);
    if (kind == COLUMN_FLAG)
        return json_boolean(cell_number(cell) != 0);
    return cell->type == CELL_TYPE_INTEGER ? json_integer(cell->integer) : json_real(cell->real);
}

json_t *json_from_row(const struct table *table, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key)
            json_object_set_new(object, table->columns[i].key,
                                json_from_cell(table_cell(table, row, i), table->columns[i].kind));
    return object;
}

json_t *json_from_table(const struct table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++)
        json_array_append_new(rows, json_from_row(table, row));
    return rows;
}

json_t *json_from_nested_table(const struct table *table, const char *key)
{
    json_t *rows = json_from_table(table);
    for (size_t row = 0; row < table->row_count; row++)
        json_object_del(json_array_get(rows, row), key);
    return rows;
}

/* Leaves out the last `cut` characters. */
static void print(json_t *value, size_t layout, size_t cut, FILE *out)
{
    char *text = json_dumps(value, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    if (!text)
        g_error("out of memory");
    fwrite(text, 1, strlen(text) - cut, out);
    free(text);
    json_decref(value);
}

void json_print_and_release(json_t *value, FILE *out)
{
    print(value, JSON_INDENT(2), 0, out);
    fputc('\n', out);
}

void json_stream_begin(json_t *head, FILE *out)
{
    print(head, JSON_INDENT(2), strlen("\n}"), out);
}

void json_stream_begin_list(const char *key, FILE *out)
{
    fprintf(out, ",\n  \"%s\": [", key);
}

void json_stream_add_row(json_t *row, bool last, FILE *out)
{
    fputs("\n    ", out);
    print(row, 0, 0, out);
    fputs(last ? "\n  " : ",", out);
}

void json_stream_end_list(FILE *out)
{
    fputc(']', out);
}

void json_stream_end(FILE *out)
{
    fputs("\n}\n", out);
}
