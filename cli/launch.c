#include "cli/launch.h"

#include "support/files.h"
#include "tracepoints/preload.h"
#include "tracepoints/recording_directory.h"
#include "viewer-export/summary.h"

#include <errno.h>
#include <fts.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static bool fail_with_errno(GError **error, const char *action, const char *path)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot %s %s: %s", action,
                path, g_strerror(errno));
    return false;
}

static bool has_marker(const char *directory)
{
    g_autofree char *marker = g_build_filename(directory, RECORDING_MARKER, NULL);
    return g_file_test(marker, G_FILE_TEST_IS_REGULAR);
}

static bool is_ours(const FTSENT *entry)
{
    for (const FTSENT *above = entry; above->fts_level > FTS_ROOTLEVEL; above = above->fts_parent)
        if (above->fts_level == 1 && g_str_equal(above->fts_name, LTTNG_DIRECTORY_NAME))
            return true;
    return g_str_has_suffix(entry->fts_name, RECORDING_SUFFIX) ||
           g_str_equal(entry->fts_name, TRACE_FILE_NAME) ||
           (entry->fts_level > 1 && g_str_equal(entry->fts_name, RECORDING_MARKER));
}

/* Leaves the user's own files, and any folder that clscope did not make. */
static bool remove_recording(const char *directory, GError **error)
{
    FTS *walk = fts_open((char *[]){(char *)directory, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return fail_with_errno(error, "read", directory);
    bool removed = true;
    for (FTSENT *entry; removed && (entry = fts_read(walk));) {
        if (entry->fts_level == FTS_ROOTLEVEL)
            continue;
        if (entry->fts_info == FTS_D) {
            entry->fts_number = is_ours(entry) || has_marker(entry->fts_path);
            if (!entry->fts_number)
                fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DP) {
            if (entry->fts_number)
                rmdir(entry->fts_path);
        } else if (is_ours(entry) && unlink(entry->fts_path) != 0) {
            removed = fail_with_errno(error, "remove", entry->fts_path);
        }
    }
    fts_close(walk);
    return removed;
}

static bool is_empty_directory(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    return listing && !g_dir_read_name(listing);
}

static bool replace_existing(const char *directory, bool force, bool unused, GError **error)
{
    const char *objection = NULL;
    if (!has_marker(directory) && !(force && is_empty_directory(directory)))
        objection = force ? "is not a clscope recording, so --force does not replace it"
                          : "already exists; name another directory with -o";
    else if (!force)
        objection = "already holds a recording; name another directory with -o, or add --force";
    else if (!unused)
        objection = "is still being recorded into";
    if (objection)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST, "%s %s", directory, objection);
    return !objection && remove_recording(directory, error);
}

/* Leaves a marker, and says whether nobody else holds the directory. */
static bool mark(const char *directory)
{
    bool created;
    struct directory_hold *hold = recording_directory_hold(directory, &created);
    return hold && recording_directory_leave(hold, directory);
}

bool launch_directory_create(const char *directory, bool force, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_mkdir_with_parents(parent, 0777);
    if (g_mkdir(directory, S_IRWXU) != 0) {
        if (errno != EEXIST)
            return fail_with_errno(error, "make", directory);
        bool unused = !force || !has_marker(directory) || mark(directory);
        if (!replace_existing(directory, force, unused, error))
            return false;
    }
    return mark(directory) || has_marker(directory) ||
           fail_with_errno(error, "write in", directory);
}

bool launch_check_program(const char *program, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    if (found)
        return true;
    if (strchr(program, '/') && g_file_test(program, G_FILE_TEST_EXISTS))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_ACCES, "cannot run %s: it is not executable",
                    program);
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "cannot run %s: no such program%s",
                    program, strchr(program, '/') ? "" : " in PATH");
    return false;
}

static void add_to_list(char ***environment, const char *variable, const char *item)
{
    const char *present = g_environ_getenv(*environment, variable);
    g_autofree char *list =
        present && present[0] ? g_strconcat(present, ":", item, NULL) : g_strdup(item);
    *environment = g_environ_setenv(*environment, variable, list, true);
}

/* The layer comes after whatever the user preloads, since sanitizers insist on being first. It sets
 * the loader's variables itself. */
static bool add_layer(char ***environment, GError **error)
{
    char path[PATH_MAX] = LAYER_PATH;
    if (!installed_path(LAYER_PATH, path) || access(path, R_OK) != 0)
        return fail_with_errno(error, "find the layer,", path);
    /* LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not. */
    bool by_name = strchr(path, ' ');
    g_autofree char *folder = g_path_get_dirname(path);
    if (by_name)
        add_to_list(environment, "LD_LIBRARY_PATH", folder);
    add_to_list(environment, "LD_PRELOAD", by_name ? LAYER_FILE_NAME : path);
    return true;
}

static pid_t running;

/* What the terminal sends has reached the program too. What is sent to us alone is passed on. */
static void pass_on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != SI_KERNEL && info->si_pid != running)
        kill(running, number);
}

static const int passed_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

static int wait_for_program(pid_t program, const sigset_t *mask)
{
    struct sigaction passing = {.sa_sigaction = pass_on_signal, .sa_flags = SA_SIGINFO};
    struct sigaction previous[G_N_ELEMENTS(passed_signals)];
    running = program;
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++)
        sigaction(passed_signals[i], &passing, &previous[i]);
    sigprocmask(SIG_SETMASK, mask, NULL);

    /* Its pid stays taken until the handlers are gone. */
    siginfo_t ending = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)program, &ending, WEXITED | WNOWAIT));
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++)
        sigaction(passed_signals[i], &previous[i], NULL);
    waitpid(program, NULL, 0);
    return ending.si_code == CLD_EXITED ? ending.si_status : 128 + ending.si_status;
}

static int spawn_and_wait(const struct launch *launch, char **environment, GError **error)
{
    sigset_t passed, mask;
    sigemptyset(&passed);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++)
        sigaddset(&passed, passed_signals[i]);
    sigprocmask(SIG_BLOCK, &passed, &mask);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (launch->output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    pid_t program;
    int failure = posix_spawnp(&program, launch->command[0], &actions, &attributes, launch->command,
                               environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        return wait_for_program(program, &mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    errno = failure;
    fail_with_errno(error, "run", launch->command[0]);
    return -1;
}

int launch_run(const struct launch *launch, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *directory = g_canonicalize_filename(launch->directory, NULL);
    environment = g_environ_setenv(environment, "CLSCOPE_OUTPUT", directory, true);
    for (const char *const *setting = launch->settings; setting && *setting; setting += 2)
        if (setting[1])
            environment = g_environ_setenv(environment, setting[0], setting[1], true);
    if (!add_layer(&environment, error))
        return -1;

    /* While we hold the directory, no process takes itself for the last and exports it. */
    bool created;
    struct directory_hold *hold = recording_directory_hold(directory, &created);
    if (!hold) {
        fail_with_errno(error, "write in", directory);
        return -1;
    }
    int status = spawn_and_wait(launch, environment, error);
    recording_directory_leave(hold, directory);
    return status;
}
