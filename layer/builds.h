/* Records clBuildProgram, clCompileProgram and clLinkProgram, which end either when they return or
 * when the driver calls back. */
#pragma once

#include "layer/build_plans.h"
#include "layer/call.h"

struct build;

/* Replaces any callback and its data by the layer's. Gives NULL without memory. */
struct build *build_begin(const struct call *call, const struct build_request *request,
                          program_callback **notify, void **user_data);

/* `program` may be NULL after a link. */
void build_returned(struct build *build, const struct call *call, cl_program program,
                    const char *options);
