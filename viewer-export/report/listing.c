#include "viewer-export/report/listing.h"

/* The compiler's name for the source that the program passed in. */
#define MAIN_SOURCE "program.cl"

enum { CONTEXT_LINES = 3, KERNEL_START_LINES = 20 };

static void source_file_free(void *pointer)
{
    struct source_file *file = pointer;
    lines_unref(file->lines);
    g_hash_table_unref(file->hot_lines);
    g_free(file);
}

static struct source_file *add_source(GPtrArray *files, const char *name, struct lines *lines)
{
    struct source_file *file = g_new(struct source_file, 1);
    *file = (struct source_file){
        .name = name, .lines = lines, .hot_lines = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(files, file);
    return file;
}

GPtrArray *hotspots_sources(const struct hotspots *hotspots)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(source_file_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < hotspots->lines->len; i++) {
        struct hot_line *line = hotspots->lines->pdata[i];
        struct source_file *file = g_hash_table_lookup(by_name, line->file);
        if (!file) {
            struct lines *lines = kernel_source_file(hotspots->kernel, line->file);
            file = add_source(files, line->file, lines ? lines_ref(lines) : lines_new(""));
            g_hash_table_insert(by_name, line->file, file);
        }
        g_hash_table_insert(file->hot_lines, GUINT_TO_POINTER(line->line), line);
    }
    if (files->len == 0 && hotspots->kernel->source) {
        g_autofree char *text = blob_read(hotspots->kernel->source);
        add_source(files, MAIN_SOURCE, lines_new(text));
    }
    return files;
}

/* 0 when the name is not there, as when a macro makes it. */
static unsigned find_kernel_start(const struct source_file *file, const char *name)
{
    size_t length = strlen(name);
    for (unsigned i = 0; length > 0 && i < file->lines->count; i++) {
        const char *line = file->lines->at[i];
        for (const char *at = line; (at = strstr(at, name)); at += length)
            if ((at == line || g_ascii_isspace(at[-1])) &&
                at[length + strspn(at + length, " \t")] == '(')
                return i + 1;
    }
    return 0;
}

/* Finds the line that closes the next outermost brace. Braces in comments can mislead it, which
 * only changes how much is shown. */
static unsigned end_of_definition(const struct source_file *file, unsigned first)
{
    int depth = 0;
    for (unsigned number = first; number < file->lines->count; number++) {
        bool closes = false;
        for (const char *at = file->lines->at[number - 1]; (at = strpbrk(at, "{}")); at++) {
            depth += *at == '{' ? 1 : -1;
            closes |= *at == '}';
        }
        if (depth <= 0 && closes)
            return number;
    }
    return file->lines->count;
}

static void choose(bool *chosen, const struct source_file *file, int first, int last)
{
    for (int number = MAX(first, 1); number <= MIN(last, (int)file->lines->count); number++)
        chosen[number] = true;
}

bool *source_choose_lines(const struct source_file *file, const struct kernel *kernel,
                          unsigned whole_up_to)
{
    bool *chosen = g_new0(bool, file->lines->count + 1);
    unsigned start = find_kernel_start(file, kernel->name);
    if (g_hash_table_size(file->hot_lines) == 0 && !start)
        choose(chosen, file, 1, KERNEL_START_LINES);
    else if (g_hash_table_size(file->hot_lines) == 0)
        choose(chosen, file, (int)start,
               (int)MIN(end_of_definition(file, start), start + KERNEL_START_LINES));
    for (unsigned first = 1, last; first <= file->lines->count; first = last + 1) {
        last = end_of_definition(file, first);
        while (first < last && !*file->lines->at[first - 1])
            first++;
        for (unsigned number = first; number <= last; number++) {
            if (number != start &&
                !g_hash_table_contains(file->hot_lines, GUINT_TO_POINTER(number)))
                continue;
            if (last - first < whole_up_to)
                choose(chosen, file, (int)first, (int)last);
            else
                choose(chosen, file, (int)number - CONTEXT_LINES, (int)number + CONTEXT_LINES);
        }
    }
    return chosen;
}
