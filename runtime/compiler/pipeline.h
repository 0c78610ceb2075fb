/* Takes one request through every step. */
#pragma once

#include "runtime/compiler/compilation.h"
#include "runtime/compiler/protocol.h"
#include "runtime/compiler/tool.h"

struct pipeline {
    struct tool clang;
    struct compilation compilation;
};

/* Starts clang, which loads while the request is on its way. `dump_folder` may be NULL. */
void pipeline_start(struct pipeline *pipeline, const char *dump_folder);

/* Fills in the reply, and leaves it to be sealed. */
enum build_outcome pipeline_run(struct pipeline *pipeline, const struct bundle *request,
                                struct bundle *reply);

/* Ends clang if it was not needed. The compilation's memory goes with the process. */
void pipeline_stop(struct pipeline *pipeline);
