#include "runtime/compiler/pipeline.h"

#include "runtime/compiler/builtins/avx512.h"
#include "runtime/compiler/front_end.h"
#include "runtime/compiler/sources.h"
#include "runtime/compiler/steps.h"
#include "runtime/compiler/work_group/body.h"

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

struct step {
    bool (*run)(struct compilation *compilation);
    const char *dump; /* names the module's dump after the step, if that is worth having */
};

// clang-format off
static const struct step linking_steps[] = {
    {close_program, NULL},
    {use_target, "program"},
    {link_builtins, NULL},
    {check_calls, NULL},
    {use_target, "builtins"},
    {0},
};

static const struct step generating_steps[] = {
    {build_work_groups, NULL},
    {lower_avx512_calls, NULL},
    {use_target, NULL},
    {describe_program, "final"},
    {0},
};
// clang-format on

/* Making a few small kernels at once beats a further run of the compiler for each that is used. */
static bool is_worth_putting_off(const struct compilation *compilation)
{
    enum { FEW_KERNELS = 3, FEW_INSTRUCTIONS = 1000 };
    size_t instructions = 0;
    FOR_EACH_FUNCTION (function, compilation->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                instructions++;
    return compilation->kernel_count > (instructions > FEW_INSTRUCTIONS ? 1 : FEW_KERNELS);
}

static bool run_steps(struct compilation *compilation, const struct step *steps)
{
    for (const struct step *step = steps; step->run; step++)
        if (!step->run(compilation) || (step->dump && !dump_module(compilation, step->dump)))
            return false;
    return true;
}

static void add_bitcode(struct bundle *reply, LLVMModuleRef module)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    bundle_add(reply, RECORD_BITCODE, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
}

static bool add_object(struct compilation *compilation, struct bundle *reply)
{
    if (!run_steps(compilation, generating_steps))
        return false;
    g_autoptr(GBytes) object = emit_shared_object(compilation);
    if (object)
        bundle_add(reply, RECORD_OBJECT, g_bytes_get_data(object, NULL), g_bytes_get_size(object));
    return object;
}

static bool make_executable(struct compilation *compilation, const struct bundle *request,
                            struct bundle *reply)
{
    bundle_add_number(reply, RECORD_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    find_kernels(compilation);
    const char *only = bundle_find(request, RECORD_KERNEL).data;
    const void *shape = bundle_find(request, RECORD_SHAPE).data;
    if (only && !select_kernel(compilation, only, shape))
        return false;
    for (size_t i = 0; i < compilation->kernel_count; i++)
        bundle_add_text(reply, RECORD_KERNEL, compilation->kernels[i].info.name);

    bool may_come_back = !only && compilation->optimise;
    if (may_come_back)
        add_bitcode(reply, compilation->module);
    bool put_off = may_come_back && bundle_number(request, RECORD_MAY_PUT_OFF) &&
                   is_worth_putting_off(compilation);
    if (!run_steps(compilation, linking_steps))
        return false;
    /* Recursion is the last fault of the user's that the build must report. */
    return put_off ? check_recursion(compilation) : add_object(compilation, reply);
}

static bool build(struct compilation *compilation, struct tool *clang, const struct bundle *request,
                  const struct options *options, struct bundle *reply)
{
    compilation->instruction_set = bundle_number(request, RECORD_TARGET);
    compilation->vectorise = bundle_number(request, RECORD_VECTORISE);
    compilation->optimise = options->optimise;
    /* A program under an emulator such as Valgrind sees a lesser CPU than we do. */
    bool whole_processor = bundle_number(request, RECORD_PROCESSOR) &&
                           compilation->instruction_set == instruction_set_of_host();
    if (!target_create(compilation, whole_processor))
        return false;

    if (bundle_find(request, RECORD_SOURCE).data
            ? !front_end_compile(compilation, clang, request, options, reply)
            : !link_inputs(compilation, request))
        return false;

    if (bundle_number(request, RECORD_STEP) != BUILD_COMPILE && !options->create_library)
        return make_executable(compilation, request, reply);
    bundle_add_number(reply, RECORD_BINARY_TYPE,
                      options->create_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                              : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    add_bitcode(reply, compilation->module);
    return true;
}

enum build_outcome pipeline_run(const struct bundle *request, struct bundle *reply,
                                const char *dump_folder)
{
    /* First, so that it loads while LLVM is set up here. */
    struct tool clang = {0};
    if (bundle_find(request, RECORD_SOURCE).data)
        front_end_start(&clang);

    /* Taking a module apart would only delay the exit. Being static, it does not count as leaked.
     */
    static struct compilation compilation;
    compilation = (struct compilation){.dump_folder = dump_folder, .kept = g_ptr_array_new()};

    struct options options;
    enum build_outcome outcome = OUTCOME_BAD_OPTIONS;
    if (options_parse(&options, bundle_find(request, RECORD_OPTIONS).data,
                      bundle_number(request, RECORD_STEP)))
        outcome =
            build(&compilation, &clang, request, &options, reply) ? OUTCOME_BUILT : OUTCOME_FAILED;
    options_clear(&options);
    tool_stop(&clang);
    bundle_add_number(reply, RECORD_OUTCOME, outcome);
    return outcome;
}
