#pragma once

#include "tracepoints/events.h"

/* The rank that mpirun or srun gave it, or -1. */
int32_t own_process_rank(void);

/* Describes the calling process as starting now. Its texts last until the next call. */
struct process_start_event own_process_describe(void);
