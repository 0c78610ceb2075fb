/* Gives a recording's processes one after another, in the order in which they started. */
#include "support/macros.h"
#include "viewer-export/read/process_file.h"

#include <glib/gstdio.h>

struct listed_process {
    char *path;
    uint64_t wall_clock_ns;
    uint64_t bytes;
};

struct recording_source {
    struct source source;
    GArray *processes;
    guint current;
    struct process_file *file;
    uint64_t total_bytes;
    uint64_t finished_bytes;
};

static struct event *next_event(struct source *source, GError **error)
{
    struct recording_source *recording = CONTAINER_OF(source, struct recording_source, source);
    for (; recording->current < recording->processes->len; recording->current++) {
        if (!recording->file)
            recording->file = process_file_open(
                g_array_index(recording->processes, struct listed_process, recording->current).path,
                error);
        struct event *event = recording->file ? process_file_next(recording->file, error) : NULL;
        if (event)
            event->process = recording->current;
        if (event || *error)
            return event;
        recording->finished_bytes += process_file_bytes_read(recording->file);
        g_clear_pointer(&recording->file, process_file_close);
    }
    return NULL;
}

static double progress(const struct source *source)
{
    const struct recording_source *recording =
        CONTAINER_OF(source, struct recording_source, source);
    if (recording->current == recording->processes->len)
        return 1;
    uint64_t read = recording->file ? process_file_bytes_read(recording->file) : 0;
    return MIN(1,
               (double)(recording->finished_bytes + read) / (double)(recording->total_bytes + 1));
}

static void close_source(struct source *source)
{
    struct recording_source *recording = CONTAINER_OF(source, struct recording_source, source);
    process_file_close(recording->file);
    g_array_unref(recording->processes);
    g_free(recording);
}

/* How many events a file gives, which tells the best of several copies. */
static uint64_t count_events(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct process_file *file = process_file_open(path, &error);
    uint64_t count = 0;
    for (const struct event *event; file && (event = process_file_next(file, &error));)
        count += event->type != EVENT_lost;
    process_file_close(file);
    return count;
}

/* `places` leads from a process's identity to its place in the list, plus one. */
static void add_unless_copy(GArray *processes, GHashTable *places, uint64_t identity,
                            struct listed_process process)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(identity)));
    if (!identity || !place) {
        g_array_append_val(processes, process);
        g_hash_table_insert(places, GSIZE_TO_POINTER(identity), GUINT_TO_POINTER(processes->len));
        return;
    }
    struct listed_process *listed = &g_array_index(processes, struct listed_process, place - 1);
    bool is_better = count_events(process.path) > count_events(listed->path);
    g_free(is_better ? listed->path : process.path);
    if (is_better)
        *listed = process;
}

static bool list_process(GArray *processes, GHashTable *places, const char *path, GError **error)
{
    struct process_file *file = process_file_open(path, error);
    const struct event *start = file ? process_file_next(file, error) : NULL;
    GStatBuf status = {0};
    g_stat(path, &status);
    if (start)
        add_unless_copy(processes, places, process_file_identity(file, &start->process_start),
                        (struct listed_process){g_strdup(path), start->process_start.wall_clock_ns,
                                                (uint64_t)status.st_size});
    process_file_close(file);
    return start;
}

static int compare_processes(const void *first, const void *second)
{
    const struct listed_process *a = first, *b = second;
    if (a->wall_clock_ns != b->wall_clock_ns)
        return a->wall_clock_ns < b->wall_clock_ns ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void clear_process(void *data)
{
    struct listed_process *process = data;
    g_free(process->path);
}

struct source *recording_source_open(GPtrArray *paths, GError **error)
{
    struct recording_source *recording = g_new0(struct recording_source, 1);
    recording->source = (struct source){next_event, progress, close_source};
    recording->processes = g_array_new(false, false, sizeof(struct listed_process));
    g_array_set_clear_func(recording->processes, clear_process);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < paths->len; i++) {
        if (!list_process(recording->processes, places, paths->pdata[i], error)) {
            close_source(&recording->source);
            return NULL;
        }
    }
    for (guint i = 0; i < recording->processes->len; i++)
        recording->total_bytes +=
            g_array_index(recording->processes, struct listed_process, i).bytes;
    g_array_sort(recording->processes, compare_processes);
    return &recording->source;
}
