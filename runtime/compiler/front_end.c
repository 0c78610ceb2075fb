#include "runtime/compiler/front_end.h"

#include "runtime/compiler/language.h"
#include "runtime/compiler/sources.h"
#include "runtime/compiler/steps.h"

#include <string.h>

#define NAME(name) #name,
#define STANDARD(major, minor) "CL" #major "." #minor,
static const char *const extensions[] = {LANGUAGE_EXTENSIONS(NAME) NULL};
static const char *const features[] = {LANGUAGE_FEATURES(NAME) NULL};
static const char *const versions[] = {LANGUAGE_VERSIONS(STANDARD) NULL};

// clang-format off
static const char *const fixed_arguments[] = {
    /* The host's own triple would coerce arguments, and mangle builtins unlike libclc. */
    "-triple", "spir64-unknown-unknown", "-x", "cl", "-emit-llvm",
    /* With these, clang's header would declare extensions that we lack. */
    "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64",
    "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1",
    "-finclude-default-header", "-fdeclare-opencl-builtins", "-nostdsysteminc",
    "-cl-kernel-arg-info", "-debug-info-kind=line-tables-only", "-dwarf-version=5",
    "-fdebug-compilation-dir=.", "-ffp-contract=on", "-O2", "-disable-llvm-passes",
    /* Kernels cast between pointer types freely, and GPUs' compilers let them. */
    "-relaxed-aliasing",
    /* C allows these no longer, but older kernels have them and other drivers only warn. */
    "-Wno-error=int-conversion", "-Wno-error=implicit-int",
    "-Wno-invalid-source-encoding",
    "-disable-llvm-verifier", "-discard-value-names", "-disable-free", "-ferror-limit", "20",
};
// clang-format on

void front_end_start(struct tool *clang)
{
    /* It loads its libraries, which is most of its time, before it reads its arguments. */
    const char *argv[] = {clang_path(), "-cc1", "@/proc/self/fd/0", NULL};
    tool_start(clang, argv, "install clang-" LLVM_RELEASE ", or name it in CLSCOPE_CLANG");
}

static void add_language(GPtrArray *arguments, const char *version)
{
    g_ptr_array_add(arguments, g_strconcat("-cl-std=", version, NULL));
    GString *enabled = g_string_new("-cl-ext=-all");
    for (const char *const *name = extensions; *name; name++)
        g_string_append_printf(enabled, ",+%s", *name);
    for (const char *const *name = features; *name && g_str_equal(version, "CL3.0"); name++) {
        g_string_append_printf(enabled, ",+%s", *name);
        /* clang defines macros only for the features that change the language. */
        g_ptr_array_add(arguments, g_strconcat("-D", *name, "=1", NULL));
    }
    g_ptr_array_add(arguments, g_string_free(enabled, false));
}

static GPtrArray *clang_arguments(const struct options *options, const struct sources *sources,
                                  const char *output)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < ARRAY_LENGTH(fixed_arguments); i++)
        g_ptr_array_add(arguments, g_strdup(fixed_arguments[i]));
    add_language(arguments, options->version);
    sources_add_arguments(sources, arguments);
    for (unsigned i = 0; i < options->clang_arguments->len; i++)
        g_ptr_array_add(arguments, g_strdup(options->clang_arguments->pdata[i]));
    g_ptr_array_add(arguments, g_strdup("-o"));
    g_ptr_array_add(arguments, g_strdup(output));
    return arguments;
}

static char *response_file(const GPtrArray *arguments)
{
    GString *text = g_string_new("");
    for (unsigned i = 0; i < arguments->len; i++) {
        for (const char *at = arguments->pdata[i]; *at; at++) {
            if (!g_ascii_isalnum(*at))
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at);
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

static bool run_clang(struct compilation *compilation, struct tool *clang,
                      const struct options *options, const struct sources *sources)
{
    struct memory_file output;
    if (!memory_file_create(&output, NULL, 0))
        return false;
    g_autoptr(GPtrArray) arguments = clang_arguments(options, sources, output.path);
    g_autofree char *input = response_file(arguments);
    g_autoptr(GBytes) text = tool_finish(clang, input) ? memory_file_contents(&output) : NULL;
    memory_file_close(&output);
    return text && move_to_host(compilation, g_bytes_get_data(text, NULL));
}

bool front_end_compile(struct compilation *compilation, struct tool *clang,
                       const struct bundle *request, const struct options *options,
                       struct bundle *reply)
{
    if (!g_strv_contains(versions, options->version)) {
        g_autofree char *list = g_strjoinv(", ", (char **)versions);
        return build_error(NULL, "the device does not support -cl-std=%s; use one of %s",
                           options->version, list);
    }
    struct sources *sources = sources_create(request, options->include_folders);
    bool compiled = sources && run_clang(compilation, clang, options, sources) &&
                    sources_record(sources, compilation, reply);
    sources_destroy(sources);
    return compiled;
}
