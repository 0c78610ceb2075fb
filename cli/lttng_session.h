/* The LTTng session of `clscope run --lttng`, managed through the standard lttng command. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct lttng_session;

/* Fails if LTTng's tools are not installed, or if several ranks would each make a session. */
bool lttng_session_check(GError **error);

/* Starts a session that loses nothing and takes only the processes that record into `directory`,
 * and a session daemon if none runs. The trace goes into a folder there. It sets the variables that
 * the program needs in our own environment.
 *
 * Past the size limit, the oldest events are overwritten. The session stops before the file system
 * loses its reserve. */
struct lttng_session *lttng_session_start(const char *directory, uint64_t size_limit,
                                          GError **error);

/* Waits for the trace to be written, and takes away what lttng_session_start made. */
bool lttng_session_finish(struct lttng_session *session, GError **error);
