#include "runtime/compiler/pipeline.h"

#include "runtime/compiler/front_end.h"
#include "runtime/compiler/sources.h"
#include "runtime/compiler/steps.h"

#include <CL/cl.h>
#include <llvm-c/BitWriter.h>

static bool use_target(struct compilation *compilation)
{
    target_functions(compilation);
    return true;
}

static bool describe_program(struct compilation *compilation)
{
    add_kernel_table(compilation);
    sources_emit(compilation);
    return true;
}

static const struct step {
    bool (*run)(struct compilation *compilation);
    const char *dump; /* names the module's dump after the step, if that is worth having */
} executable_steps[] = {
    {close_program, NULL},    {use_target, "program"},     {link_builtins, NULL},
    {use_target, "builtins"}, {build_work_groups, NULL},   {check_builtins_defined, NULL},
    {use_target, NULL},       {describe_program, "final"},
};

static void add_bitcode(struct bundle *reply, enum record_tag tag, LLVMModuleRef module)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    bundle_add(reply, tag, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
}

static bool make_executable(struct compilation *compilation, const struct bundle *request,
                            struct bundle *reply)
{
    find_kernels(compilation);
    const char *only = bundle_find(request, RECORD_KERNEL).data;
    const void *local_size = bundle_find(request, RECORD_LOCAL_SIZE).data;
    if (only && !specialise_kernel(compilation, only, local_size))
        return false;
    if (!only && compilation->vectorise && compilation->optimise)
        add_bitcode(reply, RECORD_BITCODE, compilation->module);

    for (size_t i = 0; i < ARRAY_LENGTH(executable_steps); i++) {
        const struct step *step = &executable_steps[i];
        if (!step->run(compilation) || (step->dump && !dump_module(compilation, step->dump)))
            return false;
    }
    g_autoptr(GBytes) object = emit_shared_object(compilation);
    if (!object)
        return false;
    bundle_add_number(reply, RECORD_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    bundle_add(reply, RECORD_CODE, g_bytes_get_data(object, NULL), g_bytes_get_size(object));
    return true;
}

static bool build(struct pipeline *pipeline, const struct bundle *request,
                  const struct options *options, struct bundle *reply)
{
    struct compilation *compilation = &pipeline->compilation;
    compilation->instruction_set = bundle_number(request, RECORD_TARGET);
    compilation->vectorise = bundle_number(request, RECORD_VECTORISE);
    compilation->optimise = options->optimise;
    if (!target_create(compilation, bundle_number(request, RECORD_PROCESSOR)))
        return false;

    if (bundle_find(request, RECORD_SOURCE).data
            ? !front_end_compile(compilation, &pipeline->clang, request, options, reply)
            : !link_inputs(compilation, request))
        return false;

    if (bundle_number(request, RECORD_STEP) != BUILD_COMPILE && !options->create_library)
        return make_executable(compilation, request, reply);
    bundle_add_number(reply, RECORD_BINARY_TYPE,
                      options->create_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                              : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    add_bitcode(reply, RECORD_CODE, compilation->module);
    return true;
}

void pipeline_start(struct pipeline *pipeline, const char *dump_folder)
{
    front_end_start(&pipeline->clang);
    pipeline->compilation = (struct compilation){
        .dump_folder = dump_folder,
        .kept = g_ptr_array_new(),
    };
}

enum build_outcome pipeline_run(struct pipeline *pipeline, const struct bundle *request,
                                struct bundle *reply)
{
    struct options options;
    enum build_outcome outcome = OUTCOME_BAD_OPTIONS;
    if (options_parse(&options, bundle_find(request, RECORD_OPTIONS).data,
                      bundle_number(request, RECORD_STEP)))
        outcome = build(pipeline, request, &options, reply) ? OUTCOME_BUILT : OUTCOME_FAILED;
    options_clear(&options);
    bundle_add_number(reply, RECORD_OUTCOME, outcome);
    return outcome;
}

void pipeline_stop(struct pipeline *pipeline)
{
    tool_stop(&pipeline->clang);
}
