#include "runtime/compiler/core/tool.h"

#include "runtime/compiler/core/compilation.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The exit status of a program that could not be loaded, as when a library of its is missing. */
enum { STATUS_NOT_LOADED = 127 };

bool memory_file_create(struct memory_file *file, const void *data, size_t size)
{
    file->descriptor = memfd_create("clscope-cc", MFD_CLOEXEC);
    /* Not getpid(), which /proc may know by another number in a container. */
    g_autofree char *process = g_file_read_link("/proc/self", NULL);
    if (file->descriptor < 0 || !process || !write_all(file->descriptor, data, size))
        return build_error(NULL, "cannot make a file in memory under /proc: %s", strerror(errno));
    g_snprintf(file->path, sizeof file->path, "/proc/%s/fd/%d", process, file->descriptor);
    return true;
}

void memory_file_close(struct memory_file *file)
{
    close(file->descriptor);
}

GBytes *memory_file_contents(const struct memory_file *file)
{
    size_t size;
    char *data = read_file(file->path, &size);
    if (data)
        return g_bytes_new_with_free_func(data, size, free, data);
    build_error(NULL, "cannot read %s: %s", file->path, strerror(errno));
    return NULL;
}

void tool_start(struct tool *tool, const char *const *argv, const char *remedy)
{
    *tool = (struct tool){.name = argv[0], .remedy = remedy};
    int ends[2];
    if (!memory_file_create(&tool->messages, NULL, 0) || pipe2(ends, O_CLOEXEC) != 0) {
        tool->start_error = errno;
        return;
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, tool->messages.descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, tool->messages.descriptor, STDERR_FILENO);
    tool->start_error =
        posix_spawnp(&tool->process, argv[0], &actions, NULL, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    tool->input = ends[1];
    if (tool->start_error) {
        tool->process = 0;
        close(ends[1]);
    }
}

static int reap(struct tool *tool)
{
    close(tool->input);
    int status = 0;
    waitpid(tool->process, &status, 0);
    tool->process = 0;
    return status;
}

bool tool_finish(struct tool *tool, const char *input)
{
    if (tool->start_error)
        return build_error(NULL, "cannot run %s: %s; %s", tool->name, strerror(tool->start_error),
                           tool->remedy);
    /* If it has died already, its status says how. */
    write_all(tool->input, input, strlen(input));
    int status = reap(tool);
    if (WIFSIGNALED(status))
        return build_error(NULL, "%s crashed: %s", tool->name, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == STATUS_NOT_LOADED)
        return build_error(NULL, "cannot run %s; %s", tool->name, tool->remedy);
    /* With 1, it has explained itself. */
    if (WEXITSTATUS(status) > 1)
        build_error(NULL, "%s failed with status %d", tool->name, WEXITSTATUS(status));
    tool->refused = WEXITSTATUS(status) == 1;
    return WEXITSTATUS(status) == 0;
}

void tool_log_messages(const struct tool *tool)
{
    g_autoptr(GBytes) text = tool->start_error ? NULL : memory_file_contents(&tool->messages);
    if (text)
        write_all(STDERR_FILENO, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

void tool_stop(struct tool *tool)
{
    if (tool->process) {
        kill(tool->process, SIGKILL);
        reap(tool);
    }
    if (tool->name)
        memory_file_close(&tool->messages);
    *tool = (struct tool){0};
}
