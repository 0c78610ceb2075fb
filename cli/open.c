#include "cli/default_recording.h"
#include "cli/subcommand.h"
#include "cli/trace_server.h"
#include "support/message.h"
#include "viewer-export/summary.h"
#include "viewer-export/timeline/export.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool no_browser;
static double port = PERFETTO_PORT;

static char *find_trace(const char *given, GError **error)
{
    g_autofree char *source = default_timeline_find(given, error);
    if (!source || !g_file_test(source, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&source);
    g_autofree char *trace = g_build_filename(source, TRACE_FILE_NAME, NULL);
    if (modification_time_ns(trace) < MAX(recording_time_ns(source), 1)) {
        struct export_result result;
        if (!export_timeline(source, trace, (struct export_options){0}, &result, error))
            return NULL;
        export_result_clear(&result);
    }
    return g_steal_pointer(&trace);
}

static int open_trace(const char *path, GError **error)
{
    /* Every Perfetto trace starts with the tag of its first packet. */
    enum { PACKET_TAG = 0x0a };
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot open %s: %s", path,
                    g_strerror(errno));
        return -1;
    }
    unsigned char first = 0;
    if (pread(file, &first, 1, 0) == 1 && first == PACKET_TAG)
        return file;
    close(file);
    g_set_error(
        error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "%s is empty or not a Perfetto trace. Name a recording's directory or a .pftrace file.",
        path);
    return -1;
}

static void start_browser(const char *address)
{
    const char *chosen = g_getenv("BROWSER");
    const char *command[] = {chosen && *chosen ? chosen : "xdg-open", address, NULL};
    g_spawn_async(NULL, (char **)command, NULL,
                  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                  NULL, NULL, NULL, NULL);
}

static bool serve(int file, const char *path, GError **error)
{
    uint16_t bound = (uint16_t)port;
    int listener = trace_server_listen(&bound, error);
    if (listener < 0)
        return false;
    g_autofree char *name = g_path_get_basename(path);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
    g_autofree char *address =
        g_strdup_printf(PERFETTO_ORIGIN "/#!/?url=http://127.0.0.1:%u/%s", bound, name);
    printf("%s\n", address);
    fflush(stdout);
    message("waiting for a browser to open that address; the trace stays on this machine. From "
            "another one, first run: ssh -L %d:127.0.0.1:%u %s",
            PERFETTO_PORT, bound, g_get_host_name());
    if (!no_browser)
        start_browser(address);
    bool served = trace_server_run(listener, file, name, error);
    close(listener);
    return served;
}

static int run(char **operands)
{
    if (port > UINT16_MAX || port != (uint16_t)port) {
        message("--port needs a whole number up to %d", UINT16_MAX);
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *path = find_trace(operands[0], &error);
    int file = path ? open_trace(path, &error) : -1;
    if (file < 0)
        return subcommand_fail(error);
    bool served = serve(file, path, &error);
    close(file);
    return served ? EXIT_SUCCESS : subcommand_fail(error);
}

static const struct subcommand subcommand = {
    .name = "open",
    .position = 30,
    .summary = "show a run's timeline in ui.perfetto.dev",
    .operands = "[DIR|FILE]",
    .description = "Starts a browser on Perfetto's UI and serves it the trace, on loopback, until "
                   "it has been fetched. Nothing is uploaded. A trace that is missing or out of "
                   "date is written first.\n" DEFAULT_RECORDING_HELP,
    .options =
        (const struct subcommand_option[]){
            {"no-browser", 0, NULL, "only print the address", .flag = &no_browser},
            {"port", 0, "PORT",
             "listen here, or on any free port for 0; the UI fetches only from 9001, so forward "
             "that to it",
             .number = &port},
            {0}},
    .examples = (const struct subcommand_example[]){{"clscope open", "open the latest run"},
                                                    {"clscope open window.pftrace --no-browser",
                                                     "serve a file to a browser elsewhere"},
                                                    {0}},
    .run = run,
};
DECLARE_SUBCOMMAND(subcommand)
