#include "viewer-export/format/abbreviation.h"

#include "viewer-export/format/text.h"

#include <string.h>
#include <xxhash.h>

#define GAP "..."
enum { GAP_COLUMNS = sizeof GAP - 1, NARROWEST_PART = 4, MOST_PARTS = 8 };
enum { HASH_DIGITS = 4, HASH_COLUMNS = 1 + HASH_DIGITS };

static char *hash_suffix(const char *name)
{
    return g_strdup_printf("~%0*x", HASH_DIGITS,
                           (unsigned)(uint16_t)XXH3_64bits(name, strlen(name)));
}

static bool parts_match(char **parts, const char *name)
{
    if (!parts[0] || !parts[1])
        return g_str_equal(parts[0] ?: "", name);
    if (!g_str_has_prefix(name, parts[0]))
        return false;
    name += strlen(*parts++);
    for (; parts[1]; parts++) {
        name = strstr(name, *parts);
        if (!name)
            return false;
        name += strlen(*parts);
    }
    return g_str_has_suffix(name, *parts);
}

bool abbreviation_matches(const char *abbreviation, const char *name)
{
    if (!strstr(abbreviation, GAP))
        return false;
    g_autofree char *suffix = hash_suffix(name), *line = text_printable(name);
    size_t hash_length = g_str_has_suffix(abbreviation, suffix) ? HASH_COLUMNS : 0;
    g_autofree char *pattern = g_strndup(abbreviation, strlen(abbreviation) - hash_length);
    g_auto(GStrv) parts = g_strsplit(pattern, GAP, -1);
    return parts_match(parts, line);
}

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Where to begin a part that shows the character at `place`: with its word, if that is near, and
 * early enough to fill the part. */
static const char *start_of_part(const char *line, const char *place, int columns)
{
    const char *start = place;
    while (start > line && place - start < columns / 2 && is_in_word(start[-1]))
        start--;
    if (start > line && place - start < columns / 2)
        start = g_utf8_prev_char(start);
    while (start > line && !*text_fitting_end(g_utf8_prev_char(start), columns))
        start = g_utf8_prev_char(start);
    return start;
}

/* Keeps a part at each of `places`, which rise from the line's start. They share the columns. */
static char *keep_parts(const char *line, const GPtrArray *places, int columns)
{
    GString *text = g_string_new(NULL);
    const char *end = line;
    for (unsigned i = 0; i < places->len && *end; i++) {
        int left = (int)(places->len - i), room = columns - text_width(text->str);
        int share = (room - (left + (i > 0)) * GAP_COLUMNS) / left;
        const char *start = line;
        if (i > 0) {
            start = start_of_part(line, places->pdata[i], share);
            if (left == 1 && !*text_fitting_end(start, share + GAP_COLUMNS)) {
                share += GAP_COLUMNS;
                start = start_of_part(line, places->pdata[i], share);
            }
        }
        if (start - end > GAP_COLUMNS) {
            g_string_append(text, GAP);
        } else if (i > 0) {
            start = end;
            share += GAP_COLUMNS;
        }
        end = text_fitting_end(start, share);
        g_string_append_len(text, start, end - start);
    }
    return g_string_free(g_string_append(text, *end ? GAP : ""), false);
}

static const char *first_difference(const char *line, const char *other)
{
    for (; *line && g_utf8_get_char(line) == g_utf8_get_char(other); line = g_utf8_next_char(line))
        other = g_utf8_next_char(other);
    return line;
}

/* The first place at which the name differs from another that `text` could stand for, or NULL. */
static const char *find_ambiguity(const char *text, const char *name, const char *line,
                                  const GPtrArray *others)
{
    g_auto(GStrv) parts = g_strsplit(text, GAP, -1);
    const char *first = NULL;
    for (unsigned i = 0; parts[0] && i < others->len; i++) {
        const char *other = others->pdata[i];
        if (other[0] != name[0] || g_str_equal(other, name))
            continue;
        g_autofree char *other_line = text_printable(other);
        const char *place =
            parts_match(parts, other_line) ? first_difference(line, other_line) : NULL;
        first = !first || (place && place < first) ? place : first;
    }
    return first;
}

static int compare_places(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return (a > b) - (a < b);
}

char *abbreviate(const char *name, const GPtrArray *others, int columns)
{
    g_autofree char *line = text_printable(name);
    if (!*text_fitting_end(line, columns))
        return g_steal_pointer(&line);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_ptr_array_add(places, line);
    int most = CLAMP(columns / (NARROWEST_PART + GAP_COLUMNS), 1, MOST_PARTS);
    for (;;) {
        g_autofree char *text = keep_parts(line, places, columns);
        const char *place = find_ambiguity(text, name, line, others);
        if (!place)
            return g_steal_pointer(&text);
        if ((int)places->len == most || g_ptr_array_find(places, place, NULL))
            break;
        g_ptr_array_add(places, (char *)place);
        g_ptr_array_sort(places, compare_places);
    }
    columns = MAX(columns - HASH_COLUMNS, GAP_COLUMNS);
    most = MAX(columns / (NARROWEST_PART + GAP_COLUMNS), 1);
    g_ptr_array_set_size(places, MIN((int)places->len, most));
    g_autofree char *text = keep_parts(line, places, columns), *suffix = hash_suffix(name);
    return g_strconcat(text, suffix, NULL);
}
