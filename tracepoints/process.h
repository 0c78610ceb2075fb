#pragma once

#include "tracepoints/events.h"

/* Describes the calling process as starting now. Its texts last until the next call. */
struct process_start_event process_describe(void);
