#include "tracepoints/lttng_sink.h"

#include "support/files.h"
#include "tracepoints/recording_format.h"

#include <dlfcn.h>
#include <lttng/ust-ctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Looks where LTTng-UST does: for the system's daemon, and for the user's. */
static bool daemon_socket_exists(void)
{
    char path[PATH_MAX];
    const char *home = getenv("LTTNG_HOME") ?: getenv("HOME");
    return access("/var/run/lttng/" LTTNG_UST_SOCK_FILENAME, W_OK) == 0 ||
           (home &&
            snprintf(path, sizeof path, "%s/.lttng/" LTTNG_UST_SOCK_FILENAME, home) < PATH_MAX &&
            access(path, W_OK) == 0);
}

uint32_t lttng_run_of(const char *directory)
{
    return (uint32_t)XXH3_64bits(directory, strlen(directory));
}

const struct lttng_sink *lttng_sink_load(void)
{
    char path[PATH_MAX];
    if (!daemon_socket_exists() || !installed_path(LTTNG_SINK_PATH, path))
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const struct lttng_sink *sink = library ? dlsym(library, LTTNG_SINK_SYMBOL) : NULL;
    if (!sink)
        dlerror();
    return sink;
}
