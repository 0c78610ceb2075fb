#pragma once

#include "runtime/devices/pool.h"

/* Tells the submitter that a job is over, then starts the jobs that this sets off. The caller
 * holds no worker, and the floating-point mode is the program's. */
void job_finish(struct job *job, cl_int status);

/* Starts a job that a worker or a waiting thread has taken from the pool's parking place. */
void job_start_parked(struct pool *pool, struct job *job);
