#include "runtime/compiler/front/absent_features.h"

#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/ir/ir.h"
#include "runtime/compiler/ir/metadata.h"

#include <string.h>

static const char pipes[] = "pipes", device_enqueue[] = "device-side enqueue",
                  depth_images[] = "depth images";

/* NULL for a function that belongs to none of them. */
static const char *feature_of_function(const char *symbol)
{
    static const char *const enqueue_functions[] = {
        "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D", "create_user_event", NULL};
    g_autofree char *name = source_name(symbol);
    bool is_mangled = g_str_has_prefix(symbol, "_Z");
    if (is_mangled ? strstr(symbol, "ocl_reserveid") != NULL
                   : g_str_has_prefix(name, "__") && strstr(name, "_pipe"))
        return pipes;
    if (is_mangled
            ? strstr(symbol, "ocl_clkevent") || strstr(symbol, "ocl_queue") ||
                  g_strv_contains(enqueue_functions, name)
            : g_str_has_prefix(name, "__enqueue_kernel") || g_str_has_prefix(name, "__get_kernel_"))
        return device_enqueue;
    return strstr(symbol, "ocl_image") && strstr(symbol, "_depth_") ? depth_images : NULL;
}

static const char *feature_of_argument(LLVMValueRef kernel, unsigned index)
{
    LLVMValueRef qualifiers = metadata_find(kernel, "kernel_arg_type_qual");
    LLVMValueRef types = metadata_find(kernel, "kernel_arg_base_type");
    if (!qualifiers || !types)
        return NULL;
    g_autofree char *qualifier = metadata_text(qualifiers, index);
    g_autofree char *type = metadata_text(types, index);
    return strstr(qualifier, "pipe") ? pipes : g_str_equal(type, "queue_t") ? device_enqueue : NULL;
}

static bool check_arguments(const struct kernel *kernel)
{
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
        const char *feature = feature_of_argument(kernel->function, i);
        if (feature)
            return build_error(NULL,
                               "the device does not support %s, which argument %u of '%s' needs",
                               feature, i, kernel->info.name);
    }
    return true;
}

bool check_features(struct compilation *compilation)
{
    bool sound = true;
    FOR_EACH_FUNCTION (function, compilation->module) {
        LLVMUseRef use = LLVMIsDeclaration(function) ? LLVMGetFirstUse(function) : NULL;
        const char *feature = use ? feature_of_function(name_of(function)) : NULL;
        if (feature)
            sound = build_error(LLVMIsAInstruction(LLVMGetUser(use)),
                                "the device does not support %s", feature);
    }
    for (size_t i = 0; sound && i < compilation->kernel_count; i++)
        sound = check_arguments(&compilation->kernels[i]);
    return sound;
}
