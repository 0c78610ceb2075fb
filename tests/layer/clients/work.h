/* The work that the tests' programs do, in amounts that the tests can count. */
#pragma once

#include "examples/session.h"

enum { WORK_ITEMS = 1024, WORK_BYTES = WORK_ITEMS * sizeof(cl_int), WORK_LAUNCHES = 5 };

struct work {
    struct session session;
    cl_program program;
    cl_kernel kernel; /* "increment" */
    cl_mem buffer;
};

/* The program also has the kernels "decrement", and "spin", which runs while its number is 0. */
struct work work_open(cl_command_queue_properties properties);
void work_close(struct work *work);

/* Enqueues one launch, on any queue. `after` and `event` may be NULL. */
void work_launch(const struct work *work, cl_command_queue queue, cl_event after, cl_event *event);

/* A write, WORK_LAUNCHES launches and a blocking read. */
void work_round(const struct work *work);

/* Opens, does a round and closes. */
void work_whole(void);

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs the scenario that the first argument names, from a list that ends with a zeroed one. */
int scenario_run(const struct scenario *scenarios, char **words);
