#include "cli/lttng_session.h"

#include "cli/launch.h"
#include "support/message.h"
#include "support/thread.h"
#include "tracepoints/budget.h"
#include "tracepoints/lttng_sink.h"
#include "tracepoints/own_process.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_SUB_BUFFER = 4 << 20, SMALLEST_SUB_BUFFER = 128 << 10, SUB_BUFFERS = 2 };

struct lttng_session {
    char *directory;
    pthread_t watcher;
    atomic_bool is_watched;
    char *name;  /* NULL until the session exists */
    GPid daemon; /* 0 unless we started it */
};

/* Out of the terminal's reach, so that Ctrl-C ends the program and its trace is still written. */
static void leave_process_group(void *unused)
{
    (void)unused;
    setpgid(0, 0);
}

static bool run_lttng(const char *const *arguments, char **output, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "lttng", "--no-sessiond", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *printed = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, leave_process_group, NULL, &printed,
                      &complaint, &status, error))
        return false;
    if (status != 0)
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "'lttng %s' failed: %s",
                    arguments[0], g_strstrip(complaint));
    else if (output)
        *output = g_steal_pointer(&printed);
    return status == 0;
}

#define LTTNG(error, ...) run_lttng((const char *const[]){__VA_ARGS__, NULL}, NULL, error)

/* `lttng create` rewrites the file that names the user's current session. */
static bool run_keeping_current_session(const char *const *arguments, GError **error)
{
    g_autofree char *path =
        g_build_filename(g_getenv("LTTNG_HOME") ?: g_get_home_dir(), ".lttngrc", NULL);
    g_autofree char *before = NULL;
    g_file_get_contents(path, &before, NULL, NULL);
    bool succeeded = run_lttng(arguments, NULL, error);
    if (before)
        g_file_set_contents(path, before, -1, NULL);
    else
        unlink(path);
    return succeeded;
}

bool lttng_session_check(GError **error)
{
    if (launch_job() && own_process_rank() > 0) {
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                            "ranks cannot each manage an LTTng session; put 'clscope run --lttng' "
                            "before mpirun, or make a session on each host by hand");
        return false;
    }
    g_autofree char *client = g_find_program_in_path("lttng");
    if (!client)
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT,
                            "--lttng needs the lttng command, from the package lttng-tools");
    return client;
}

static bool start_daemon(struct lttng_session *session, GError **error)
{
    enum { PATIENCE_US = 30 * G_USEC_PER_SEC, POLL_US = 10000 };
    const char *command[] = {"lttng-sessiond", "--no-kernel", "--quiet", NULL};
    if (!g_spawn_async(NULL, (char **)command, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                           G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                       leave_process_group, NULL, &session->daemon, error))
        return false;
    for (int waited = 0; session->daemon && waited < PATIENCE_US; waited += POLL_US) {
        if (LTTNG(NULL, "list"))
            return true;
        g_usleep(POLL_US);
        /* It gives up if another has started meanwhile, which does as well. */
        if (waitpid(session->daemon, NULL, WNOHANG) != 0)
            session->daemon = 0;
    }
    if (LTTNG(NULL, "list"))
        return true;
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                        "lttng-sessiond did not start; run it by hand to see why");
    return false;
}

/* LTTng keeps a stream for each CPU, and can hold each to a size by overwriting its oldest file. */
static bool add_channel(const char *session, uint64_t size_limit, GError **error)
{
    enum { FILES = 4 };
    uint64_t file_bytes = size_limit / (uint64_t)sysconf(_SC_NPROCESSORS_CONF) / (FILES + 1);
    uint64_t buffer_bytes = LARGEST_SUB_BUFFER;
    while (buffer_bytes > file_bytes)
        buffer_bytes /= 2;
    if (buffer_bytes < SMALLEST_SUB_BUFFER) {
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                            "--lttng needs a size limit of at least 1.25M for each CPU");
        return false;
    }
    bool limited = size_limit != NO_SIZE_LIMIT;
    g_autofree char *buffer = g_strdup_printf("--subbuf-size=%" PRIu64, buffer_bytes);
    g_autofree char *buffers = g_strdup_printf("--num-subbuf=%d", SUB_BUFFERS);
    g_autofree char *file = g_strdup_printf("--tracefile-size=%" PRIu64, limited ? file_bytes : 0);
    g_autofree char *files = g_strdup_printf("--tracefile-count=%d", limited ? FILES : 0);
    return LTTNG(error, "enable-channel", "--userspace", "--session", session, buffer, buffers,
                 file, files, "--blocking-timeout", "inf", "clscope");
}

/* Stops the session while the file system can still take its buffers and keep the reserve. */
static void *watch_reserve(void *data)
{
    enum { POLL_US = 10000, WRITTEN_WHILE_STOPPING = 32 << 20 };
    struct lttng_session *session = data;
    uint64_t needed = WRITTEN_WHILE_STOPPING +
                      (uint64_t)g_get_num_processors() * SUB_BUFFERS * LARGEST_SUB_BUFFER;
    for (; session->is_watched; g_usleep(POLL_US)) {
        if (budget_remainder(session->directory, NO_SIZE_LIMIT, NULL) < needed) {
            message("the LTTng trace ends here: the file system is nearly full");
            LTTNG(NULL, "stop", session->name);
            break;
        }
    }
    return NULL;
}

static bool create_session(struct lttng_session *session, uint64_t size_limit, GError **error)
{
    const char *directory = session->directory;
    g_autofree char *name = g_strdup_printf("clscope-%d-%08x", getpid(), g_random_int());
    g_autofree char *output = g_build_filename(directory, LTTNG_DIRECTORY_NAME, NULL);
    g_autofree char *filter = g_strdup_printf("writer_run == %u", lttng_run_of(directory));
    if (!run_keeping_current_session(
            (const char *const[]){"create", name, "--output", output, NULL}, error))
        return false;
    session->name = g_strdup(name);
    return add_channel(name, size_limit, error) &&
           LTTNG(error, "enable-event", "--userspace", "--session", name, "--channel", "clscope",
                 "--filter", filter, "clscope*") &&
           LTTNG(error, "start", name);
}

struct lttng_session *lttng_session_start(const char *directory, uint64_t size_limit,
                                          GError **error)
{
    struct lttng_session *session = g_new0(struct lttng_session, 1);
    session->directory = g_canonicalize_filename(directory, NULL);
    if ((!LTTNG(NULL, "list") && !start_daemon(session, error)) ||
        !create_session(session, size_limit, error)) {
        lttng_session_finish(session, NULL);
        return NULL;
    }
    g_setenv("LTTNG_UST_ALLOW_BLOCKING", "1", true);
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", false);
    session->is_watched = true;
    if (thread_start(&session->watcher, "lttng-watcher", 0, watch_reserve, session) != 0)
        session->is_watched = false;
    return session;
}

static bool has_sessions(void)
{
    g_autofree char *listing = NULL;
    return run_lttng((const char *const[]){"--mi=xml", "list", NULL}, &listing, NULL) &&
           strstr(listing, "<session>");
}

bool lttng_session_finish(struct lttng_session *session, GError **error)
{
    if (atomic_exchange(&session->is_watched, false))
        pthread_join(session->watcher, NULL);
    bool finished = !session->name || LTTNG(error, "destroy", session->name);
    /* Someone else may have come to rely on the daemon. */
    if (session->daemon && !has_sessions()) {
        kill(session->daemon, SIGTERM);
        TEMP_FAILURE_RETRY(waitpid(session->daemon, NULL, 0));
    }
    g_free(session->directory);
    g_free(session->name);
    g_free(session);
    return finished;
}
