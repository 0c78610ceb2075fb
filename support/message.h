#pragma once

#include "support/macros.h"

/* Prints "clscope: TEXT" as a line on stderr. It keeps errno, leaves stdio's buffers alone and
 * raises no SIGPIPE, so injected code may call it. Control characters show as '?'. */
PRINTF_LIKE(1) void message(const char *format, ...);
