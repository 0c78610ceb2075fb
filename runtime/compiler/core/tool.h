/* The programs that clscope-cc runs, clang and the linker, and the files that it hands them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A file in memory, so that a build needs no writable folder. Tools open it by its path. */
struct memory_file {
    int descriptor;
    char path[64];
};

bool memory_file_create(struct memory_file *file, const void *data, size_t size);
void memory_file_close(struct memory_file *file);

/* Returns NULL with the cause in the log on failure. A NUL follows the data. */
GBytes *memory_file_contents(const struct memory_file *file);

struct tool {
    const char *name;
    const char *remedy; /* tells the user how to get it */
    GPid process;       /* 0 when it is not running */
    int input;          /* the pipe to its stdin */
    int start_error;
    bool refused; /* it ran, and found fault with its input */
    struct memory_file messages;
};

/* A failure to start shows in tool_finish. */
void tool_start(struct tool *tool, const char *const *argv, const char *remedy);

/* Gives the tool all its input, and waits for it. */
bool tool_finish(struct tool *tool, const char *input);

/* Adds what a finished tool has printed to the build log. */
void tool_log_messages(const struct tool *tool);

/* Ends the tool if it still runs, and drops its messages. A tool of all zeros may be stopped. */
void tool_stop(struct tool *tool);
