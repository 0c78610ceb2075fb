#include "runtime/build/executable.h"

#include "runtime/build/compile.h"
#include "runtime/build/loader.h"
#include "runtime/build/specialise.h"
#include "runtime/build/target.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct executable {
    atomic_uint references;
    struct bundle binary;
    struct loaded_object *object;      /* NULL for a compiled object or a library */
    struct variant *_Atomic *variants; /* a list for each kernel */
};

/* Takes over a sealed binary, also when it fails. */
static struct executable *executable_create(struct bundle *binary, const char **error)
{
    *error = strerror(ENOMEM);
    struct executable *executable = calloc(1, sizeof *executable);
    if (!executable) {
        bundle_free(binary);
        return NULL;
    }
    executable->references = 1;
    executable->binary = *binary;
    if (executable_type(executable) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return executable;

    executable->object = object_load(bundle_find(binary, RECORD_CODE), error);
    if (executable->object) {
        *error = strerror(ENOMEM);
        executable->variants =
            calloc(executable->object->kernel_count + 1, sizeof *executable->variants);
    }
    if (executable->variants)
        return executable;
    executable_release(executable);
    return NULL;
}

void executable_retain(struct executable *executable)
{
    executable->references++;
}

void executable_release(struct executable *executable)
{
    if (!executable || --executable->references)
        return;
    for (size_t i = 0; executable->variants && i < executable->object->kernel_count; i++)
        variants_destroy(executable->variants[i]);
    free((void *)executable->variants);
    object_unload(executable->object);
    bundle_free(&executable->binary);
    free(executable);
}

static void describe_request(struct bundle *bundle, const struct build_request *request)
{
    bundle_add_number(bundle, RECORD_STEP, request->step);
    bundle_add_number(bundle, RECORD_VECTORISE, request->vectorise);
    bundle_add_text(bundle, RECORD_OPTIONS, request->options);
    if (request->source)
        bundle_add_text(bundle, RECORD_SOURCE, request->source);
    for (size_t i = 0; i < request->header_count; i++) {
        bundle_add_text(bundle, RECORD_HEADER_NAME, request->headers[i].name);
        bundle_add_text(bundle, RECORD_HEADER, request->headers[i].source);
    }
    for (size_t i = 0; i < request->input_count; i++) {
        struct record code = bundle_find(&request->inputs[i]->binary, RECORD_CODE);
        bundle_add(bundle, RECORD_INPUT, code.data, code.size);
    }
}

static cl_int failure_status(enum build_step step, enum build_outcome outcome)
{
    static const struct {
        cl_int bad_options, failed;
    } statuses[] = {
        [BUILD_WHOLE] = {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
        [BUILD_COMPILE] = {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
        [BUILD_LINK] = {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
    };
    return outcome == OUTCOME_BAD_OPTIONS ? statuses[step].bad_options : statuses[step].failed;
}

static cl_int take_reply(const struct bundle *request, const struct bundle *reply,
                         struct executable **built, char **log)
{
    enum build_step step = bundle_number(request, RECORD_STEP);
    enum build_outcome outcome = bundle_number(reply, RECORD_OUTCOME);
    const char *said = bundle_find(reply, RECORD_LOG).data;
    if (outcome != OUTCOME_BUILT) {
        *log = strdup(said[0] ? said : "error: the compiler failed without a message\n");
        return failure_status(step, outcome);
    }

    struct bundle binary = {0};
    target_copy(&binary, request);
    bundle_copy(&binary, reply, RECORD_BINARY_TYPE);
    bundle_copy(&binary, reply, RECORD_CODE);
    bundle_copy(&binary, reply, RECORD_BITCODE);
    if (!bundle_seal(&binary)) {
        bundle_free(&binary);
        return CL_OUT_OF_HOST_MEMORY;
    }
    const char *error;
    *built = executable_create(&binary, &error);
    if (*built) {
        *log = strdup(said);
        return CL_SUCCESS;
    }
    if (asprintf(log, "%serror: cannot load the compiled program: %s\n", said, error) < 0)
        *log = NULL;
    return failure_status(step, OUTCOME_FAILED);
}

cl_int executable_build(const struct build_request *request, struct executable **built, char **log)
{
    *built = NULL;
    *log = NULL;
    if (request->step == BUILD_WHOLE && request->input_count == 1 && request->inputs[0]->object) {
        *built = request->inputs[0];
        executable_retain(*built);
        *log = strdup("");
        return CL_SUCCESS;
    }

    struct bundle sent = {0}, reply = {0};
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (target_describe(&sent)) {
        describe_request(&sent, request);
        if (bundle_seal(&sent) && compile(&sent, &reply))
            status = take_reply(&sent, &reply, built, log);
    } else {
        *log = strdup("error: CLSCOPE_TARGET names no instruction set of this CPU\n");
        status = failure_status(request->step, OUTCOME_FAILED);
    }
    bundle_free(&sent);
    bundle_free(&reply);
    return status;
}

cl_int executable_from_binary(const void *binary, size_t size, struct executable **loaded)
{
    *loaded = NULL;
    struct bundle given = {.data = (char *)binary, .size = size};
    if (!bundle_check(&given) || !target_accepts(&given) || !bundle_find(&given, RECORD_CODE).data)
        return CL_INVALID_BINARY;
    struct bundle copy = {.data = malloc(size), .size = size};
    if (!copy.data)
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(copy.data, binary, size);
    const char *error;
    *loaded = executable_create(&copy, &error);
    return *loaded ? CL_SUCCESS : CL_INVALID_BINARY;
}

cl_program_binary_type executable_type(const struct executable *executable)
{
    return (cl_program_binary_type)bundle_number(&executable->binary, RECORD_BINARY_TYPE);
}

const void *executable_binary(struct executable *executable, size_t *size)
{
    *size = executable->binary.size;
    return executable->binary.data;
}

size_t executable_kernel_count(const struct executable *executable)
{
    return executable->object ? executable->object->kernel_count : 0;
}

const struct kernel_info *executable_kernel(const struct executable *executable, size_t index)
{
    return executable->object->kernels[index].info;
}

cl_int executable_code(struct executable *executable, size_t index,
                       const struct kernel_launch *launch, const struct kernel_code **code)
{
    const struct kernel_code *generic = &executable->object->kernels[index];
    const struct kernel_code *special =
        variant_code(&executable->variants[index], &executable->binary, generic->info, launch);
    *code = special ? special : generic;
    return CL_SUCCESS;
}
