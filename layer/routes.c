#include "layer/routes.h"

#include "layer/call.h"
#include "layer/dlsym/substitute.h"
#include "layer/startup.h"
#include "support/choice.h"
#include "support/files.h"
#include "support/macros.h"
#include "tracepoints/preload.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct dispatch loader_functions, layer_target;
const struct dispatch *_Atomic preload_target;

struct library_search {
    size_t to_skip;
    char path[PATH_MAX];
};

static int copy_library_path(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct library_search *search = data;
    if (search->to_skip--)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* RTLD_NEXT does not see a loader that came in with a plug-in, such as a Python module, and a wheel
 * may bring its own under another name. So each loaded library is asked in turn. */
static void *open_loader(void)
{
    for (size_t index = 0;; index++) {
        struct library_search search = {.to_skip = index};
        if (!dl_iterate_phdr(copy_library_path, &search))
            return dlopen("libOpenCL.so.1", RTLD_LAZY);
        void *library = search.path[0] ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library && dlsym(library, "clGetPlatformIDs") &&
            !dlsym(library, "clscope_handle_request"))
            return library;
        if (library)
            dlclose(library);
    }
}

/* Threads that get here at once all search, since a lock cannot be held across dlopen. */
void routes_find_loader(void)
{
    static atomic_bool done;
    if (done)
        return;
    struct undisturbed program = undisturbed_begin();
    startup_ensure();
    struct dispatch found = {0};
    dispatch_fill_with_failures(&found);

    /* As if inside a call, so that dlsym gives the loader's own functions. */
    struct thread_state suspended = call_suspend();
    this_thread.next = &loader_functions;
    void *loader = open_loader();
    for (enum function i = 0; loader && i < FUNCTION_COUNT; i++)
        if (found.by_function[i])
            found.by_function[i] = dlsym(loader, entry_point_name(i)) ?: found.by_function[i];
    dlerror();
    call_resume(suspended);

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!done)
        loader_functions = found;
    done = true;
    pthread_mutex_unlock(&lock);
    undisturbed_end(program);
}

EXPORTED void *clscope_substitute(const char *name, void *found)
{
    enum function function = this_thread.next ? FUNCTION_COUNT : entry_point_named(name);
    if (function == FUNCTION_COUNT || !exported_wrappers.by_function[function])
        return found;
    routes_find_loader();
    return found == loader_functions.by_function[function] ? exported_wrappers.by_function[function]
                                                           : found;
}

static struct dispatch runtime_functions;
static cl_platform_id runtime_platform;

static void load_runtime(void)
{
    char path[PATH_MAX];
    void *runtime = installed_path(RUNTIME_PATH, path) ? dlopen(path, RTLD_NOW) : NULL;
    void *(*find)(const char *) = runtime ? dlsym(runtime, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list_platforms = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    if (list_platforms && list_platforms(1, &runtime_platform, NULL) == CL_SUCCESS)
        dispatch_fill_from_icd(&runtime_functions, *(const cl_icd_dispatch **)runtime_platform,
                               sizeof(cl_icd_dispatch) / sizeof(void *));
    dlerror();
}

static bool has_runtime(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    return runtime_functions.clGetPlatformIDs;
}

/* Under `builtin` the loader has been told to offer only our runtime, but the program may have told
 * it otherwise since. */
const struct dispatch *routes_choose_target(void)
{
    cl_platform_id first = NULL;
    cl_uint count = 0;
    loader_functions.clGetPlatformIDs(1, &first, &count);
    enum runtime_choice choice = startup_runtime_choice();
    bool bypass = choice == RUNTIME_BUILTIN
                      ? has_runtime() && (count != 1 || first != runtime_platform)
                      : choice == RUNTIME_AUTO && !count && has_runtime();
    const struct dispatch *target = bypass ? &runtime_functions : &loader_functions;
    driver = target;
    return preload_target = target;
}

/* Two installations would each record every call. */
static bool another_copy_is_preloaded(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    void *first = dlsym(program, "clscope_substitute");
    dlclose(program);
    dlerror();
    return first && first != (void *)clscope_substitute;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "clscope " CLSCOPE_VERSION;
    switch (param_name) {
    case CL_LAYER_API_VERSION:
        return query_answer(&version, sizeof version, param_value_size, param_value,
                            param_value_size_ret);
    case CL_LAYER_NAME:
        return query_answer(name, sizeof name, param_value_size, param_value, param_value_size_ret);
    default:
        return CL_INVALID_VALUE;
    }
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static atomic_bool taken;
    static cl_icd_dispatch wrappers;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    /* Named twice, the layer would pass calls on to itself. */
    if (atomic_exchange(&taken, true) || another_copy_is_preloaded())
        return CL_INVALID_OPERATION;

    startup_ensure();
    size_t entries = min_u64(num_entries, sizeof wrappers / sizeof(void *));
    dispatch_fill_from_icd(&layer_target, target_dispatch, entries);
    if (startup_runtime_choice() == RUNTIME_BUILTIN && !startup_was_preloaded() && has_runtime())
        layer_target = runtime_functions;
    const struct dispatch *none = NULL;
    atomic_compare_exchange_strong(&driver, &none, &layer_target);
    memcpy(&wrappers, target_dispatch, entries * sizeof(void *));
    wrappers_fill_icd(&wrappers);
    *num_entries_ret = (cl_uint)entries;
    *layer_dispatch_ret = &wrappers;
    return CL_SUCCESS;
}

/* Current Khronos loaders skip a layer that lacks this. */
cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch *, cl_uint *,
                                 const cl_icd_dispatch **, const cl_properties *);

EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries,
                                          const cl_icd_dispatch *target_dispatch,
                                          cl_uint *num_entries_ret,
                                          const cl_icd_dispatch **layer_dispatch_ret,
                                          const cl_properties *properties)
{
    (void)properties;
    return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
