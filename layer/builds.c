#include "layer/builds.h"

#include "layer/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct build {
    uint64_t begin;
    bool links;
    program_callback *notify;
    void *user_data;
    atomic_int parties; /* the call, and the callback if there is one */
    atomic_bool recorded;
};

struct outcome {
    bool ok;
    char *options;
    char *log;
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

static struct outcome query_outcome(cl_program program)
{
    struct outcome outcome = {.ok = true};
    cl_uint count = 0;
    (void)QUERY_VALUE(count, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    cl_device_id *devices = calloc((size_t)count + 1, sizeof *devices);
    if (!devices || driver->clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof *devices,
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

/* Without `options`, the driver is asked for them. */
static void record(struct build *build, cl_program program, bool failed, const char *options,
                   uint64_t content_hash)
{
    if (atomic_exchange(&build->recorded, true))
        return;
    uint32_t id = program ? program_note_build(program, content_hash) : 0;
    if (!control_allows(KIND_BUILDS, build->begin))
        return;
    uint64_t end = timebase_now();
    struct outcome outcome = program ? query_outcome(program) : (struct outcome){0};
    TRACE(build, .program = id, .begin = build->begin, .end = end, .ok = outcome.ok && !failed,
          .options = options ?: outcome.options ?: "", .log = outcome.log ?: "");
    free(outcome.options);
    free(outcome.log);
}

static void leave(struct build *build)
{
    if (atomic_fetch_sub(&build->parties, 1) == 1)
        free(build);
}

static void pass_on_notice(cl_program program, void *data)
{
    struct build *build = data;
    program_callback *notify = build->notify;
    void *user_data = build->user_data;

    struct errand errand = errand_begin();
    /* Some drivers call back even as they refuse the call, and then the handle may be bad. */
    if (program && (build->links || program_is_known(program)))
        record(build, program, false, NULL, 0);
    leave(build);
    errand_end(errand);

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
                            .links = links,
                            .notify = *notify,
                            .user_data = *user_data,
                            .parties = *notify ? 2 : 1};
    if (*notify) {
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
    if (reached_compiler(call->result) && (failed || !build->notify))
        record(build, program, failed, options ?: "", content_hash);
    /* No callback follows a call that was refused. */
    if (!reached_compiler(call->result))
        free(build);
    else
        leave(build);
}
