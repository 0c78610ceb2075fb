/* Runs a program with the layer in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LTTNG_DIRECTORY_NAME "lttng"

struct launch {
    char **command;        /* NULL-terminated */
    const char *directory; /* for the recording; made if it is missing */
    /* Pairs of a variable and its value, ending with a NULL variable. A NULL value leaves what the
     * environment has. */
    const char *const *settings;
    bool output_to_stderr;
};

/* Makes a new, private directory for a subcommand's output. An existing one is refused, unless
 * `force` is set and clscope made it: then what clscope put there is removed. */
bool launch_directory_create(const char *directory, bool force, GError **error);

/* Fails if there is no such program, so that nothing is made or replaced for a mistyped name. */
bool launch_check_program(const char *program, GError **error);

/* Waits for the program and gives its exit status, or 128 + n if signal n ended it. Gives -1 if it
 * could not be started. Ctrl-C ends the program and not the caller. */
int launch_run(const struct launch *launch, GError **error);
