#pragma once

#include "runtime/devices/pool.h"

/* Tells the submitter that a job is over, then runs the short jobs that this sets off. The caller
 * holds no worker, and the floating-point mode is the program's. */
void job_finish(struct job *job, cl_int status);

/* Hands on a job that the calling thread has kept for later, because it is about to block. */
void submit_deferred(void);
