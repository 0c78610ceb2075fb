#include "layer/builds.h"

#include "layer/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct outcome {
    uint32_t program;
    uint64_t end; /* 0 until the driver has been asked */
    bool ok;
    char *options;
    char *log;
};

struct build {
    uint64_t begin;
    const struct dispatch *next;
    bool links;
    pthread_t caller;
    program_callback *notify;
    void *user_data;
    atomic_int parties; /* the call, and the callback if there is one */
    atomic_bool recorded;
    struct outcome early; /* from a callback inside the call, which may release the program */
};

/* Devices that said the same are quoted once. */
static void append_log(char **all, char *log)
{
    char *joined;
    if (!*all) {
        *all = log;
        return;
    }
    if (log && !strstr(*all, log) && asprintf(&joined, "%s\n%s", *all, log) >= 0) {
        free(*all);
        *all = joined;
    }
    free(log);
}

static struct outcome query_outcome(cl_program program, uint64_t content_hash)
{
    struct outcome outcome = {.end = timebase_now(), .ok = program};
    if (!program)
        return outcome;
    outcome.program = program_note_build(program, content_hash);
    cl_uint count = 0;
    (void)QUERY_VALUE(count, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    cl_device_id *devices = calloc((size_t)count + 1, sizeof *devices);
    if (!devices || DRIVER->clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof *devices,
                                             devices, NULL) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count; i++) {
        cl_build_status status = CL_BUILD_NONE;
        (void)QUERY_VALUE(status, clGetProgramBuildInfo, program, devices[i],
                          CL_PROGRAM_BUILD_STATUS);
        if (status == CL_BUILD_NONE)
            continue;
        outcome.ok &= status != CL_BUILD_ERROR;
        append_log(&outcome.log,
                   QUERY_TEXT(clGetProgramBuildInfo, program, devices[i], CL_PROGRAM_BUILD_LOG));
        if (!outcome.options)
            outcome.options =
                QUERY_TEXT(clGetProgramBuildInfo, program, devices[i], CL_PROGRAM_BUILD_OPTIONS);
    }
    free(devices);
    return outcome;
}

static void clear_outcome(struct outcome *outcome)
{
    free(outcome->options);
    free(outcome->log);
}

static void record(struct build *build, const struct outcome *outcome, const char *options)
{
    if (!atomic_exchange(&build->recorded, true) && control_allows(KIND_BUILDS, build->begin))
        TRACE(build, .program = outcome->program, .begin = build->begin, .end = outcome->end,
              .ok = outcome->ok, .options = options ?: "", .log = outcome->log ?: "");
}

static void destroy_build(struct build *build)
{
    if (build->notify)
        route_let_go(route_of(build->next));
    free(build);
}

static void leave(struct build *build)
{
    if (atomic_fetch_sub(&build->parties, 1) == 1)
        destroy_build(build);
}

static void note_ending(struct build *build, cl_program program)
{
    struct outcome outcome = query_outcome(program, 0);
    /* Only the call's result will say whether there was a build at all. */
    if (build->parties > 1 && pthread_equal(build->caller, pthread_self())) {
        build->early = outcome;
    } else {
        record(build, &outcome, outcome.options);
        clear_outcome(&outcome);
    }
}

static void pass_on_notice(cl_program program, void *data)
{
    struct build *build = data;
    program_callback *notify = build->notify;
    void *user_data = build->user_data;

    struct internal_call own = internal_call_begin(build->next);
    /* Some drivers call back even as they refuse the call, and then the handle may be bad. */
    if (!build->recorded && (build->links || program_is_known(program)))
        note_ending(build, program);
    leave(build);
    internal_call_end(own);

    struct thread_state suspended = call_suspend();
    notify(program, user_data);
    call_resume(suspended);
}

struct build *build_begin(const struct call *call, bool links, program_callback **notify,
                          void **user_data)
{
    struct build *build = malloc(sizeof *build);
    if (!build)
        return NULL;
    *build = (struct build){.begin = call->begin,
                            .next = DRIVER,
                            .links = links,
                            .caller = pthread_self(),
                            .notify = *notify,
                            .user_data = *user_data,
                            .parties = *notify ? 2 : 1};
    if (*notify) {
        route_hold(route_of(build->next));
        *notify = pass_on_notice;
        *user_data = build;
    }
    return build;
}

static bool reached_compiler(cl_int result)
{
    switch (result) {
    case CL_SUCCESS:
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_COMPILER_OPTIONS:
    case CL_INVALID_LINKER_OPTIONS:
    case CL_COMPILER_NOT_AVAILABLE:
    case CL_LINKER_NOT_AVAILABLE:
        return true;
    default:
        return false;
    }
}

void build_returned(struct build *build, const struct call *call, cl_program program,
                    const char *options, uint64_t content_hash)
{
    if (!build)
        return;
    bool failed = call->result != CL_SUCCESS;
    struct outcome outcome = build->early;
    if (reached_compiler(call->result)) {
        if (!outcome.end && !build->recorded && (failed || !build->notify))
            outcome = query_outcome(program, content_hash);
        outcome.ok &= !failed;
        if (outcome.end)
            record(build, &outcome, options);
    }
    clear_outcome(&outcome);
    /* No callback follows a call that was refused. */
    if (!reached_compiler(call->result))
        destroy_build(build);
    else
        leave(build);
}
