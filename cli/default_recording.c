#include "cli/default_recording.h"

#include "support/message.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

/* What follows "PREFIX-", when that starts with a digit. */
static const char *numbered_part(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    bool numbered =
        g_str_has_prefix(name, prefix) && name[length] == '-' && g_ascii_isdigit(name[length + 1]);
    return numbered ? name + length + 1 : NULL;
}

char *default_directory_new(const char *prefix)
{
    guint64 highest = 0;
    g_autoptr(GDir) here = g_dir_open(".", 0, NULL);
    for (const char *name; here && (name = g_dir_read_name(here));) {
        const char *digits = numbered_part(name, prefix);
        guint64 number;
        if (digits && g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT32, &number, NULL))
            highest = MAX(highest, number);
    }
    return g_strdup_printf("%s-%" G_GUINT64_FORMAT, prefix, highest + 1);
}

int64_t modification_time_ns(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec
                                    : 0;
}

char *default_recording_find(const char *given, GError **error)
{
    if (given)
        return g_strdup(given);
    g_autoptr(GDir) here = g_dir_open(".", 0, error);
    if (!here)
        return NULL;

    char *newest = NULL;
    int64_t newest_ns = 0;
    for (const char *name; (name = g_dir_read_name(here));) {
        if (!numbered_part(name, DEFAULT_RECORDING_PREFIX) ||
            !g_file_test(name, G_FILE_TEST_IS_DIR))
            continue;
        int64_t changed_ns = modification_time_ns(name);
        if (!newest || changed_ns > newest_ns) {
            g_free(newest);
            newest = g_strdup(name);
            newest_ns = changed_ns;
        }
    }
    if (newest)
        message("reading %s", newest);
    else
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                            "there is no " DEFAULT_RECORDING_PREFIX "-N directory here. Name a "
                            "recording, or make one with 'clscope run -- PROGRAM'.");
    return newest;
}
