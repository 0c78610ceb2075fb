/* Describes each kernel from the metadata that clang gives it, and lays out its arguments. */
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"
#include "runtime/compiler/ir/metadata.h"

#include <CL/cl.h>
#include <llvm-c/Target.h>
#include <string.h>

/* As clang numbers them in kernel_arg_addr_space. */
enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL };

static char *argument_text(LLVMValueRef function, const char *kind, unsigned index)
{
    return metadata_text(metadata_find(function, kind), index);
}

static uint32_t access_qualifier(LLVMValueRef function, unsigned index)
{
    g_autofree char *text = argument_text(function, "kernel_arg_access_qual", index);
    if (g_str_equal(text, "read_only"))
        return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    if (g_str_equal(text, "write_only"))
        return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    if (g_str_equal(text, "read_write"))
        return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    return CL_KERNEL_ARG_ACCESS_NONE;
}

static uint32_t type_qualifier(LLVMValueRef function, unsigned index)
{
    g_autofree char *text = argument_text(function, "kernel_arg_type_qual", index);
    return (strstr(text, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (strstr(text, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (strstr(text, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

static enum argument_kind argument_kind(LLVMValueRef function, unsigned index)
{
    if (access_qualifier(function, index) != CL_KERNEL_ARG_ACCESS_NONE)
        return ARGUMENT_IMAGE;
    g_autofree char *base_type = argument_text(function, "kernel_arg_base_type", index);
    if (g_str_equal(base_type, "sampler_t"))
        return ARGUMENT_SAMPLER;
    switch (metadata_number(metadata_find(function, "kernel_arg_addr_space"), index)) {
    case SPACE_GLOBAL:
        return ARGUMENT_GLOBAL;
    case SPACE_CONSTANT:
        return ARGUMENT_CONSTANT;
    case SPACE_LOCAL:
        return ARGUMENT_LOCAL;
    default:
        return ARGUMENT_VALUE;
    }
}

/* Places the argument after those that `info` has room for so far. */
static void place_argument(LLVMValueRef function, unsigned index, struct kernel_argument *argument,
                           struct kernel_info *info)
{
    LLVMTargetDataRef layout = layout_of(function);
    LLVMAttributeRef by_value = find_attribute(function, index + 1, "byval");
    LLVMAttributeRef aligned = find_attribute(function, index + 1, "align");
    LLVMTypeRef type =
        by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetParam(function, index));
    uint64_t alignment = LLVMABIAlignmentOfType(layout, type);
    if (by_value && aligned)
        alignment = max_u64(alignment, LLVMGetEnumAttributeValue(aligned));
    argument->size = (uint32_t)LLVMABISizeOfType(layout, type);
    argument->offset = (uint32_t)round_up(info->argument_bytes, alignment);
    info->argument_bytes = argument->offset + argument->size;
}

static void describe_arguments(struct compilation *compilation, struct kernel *kernel)
{
    LLVMValueRef function = kernel->function;
    unsigned count = LLVMCountParams(function);
    struct kernel_argument *arguments = keep(compilation, g_new0(struct kernel_argument, count));
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = (struct kernel_argument){
            .name = keep(compilation, argument_text(function, "kernel_arg_name", i)),
            .type_name = keep(compilation, argument_text(function, "kernel_arg_type", i)),
            .kind = argument_kind(function, i),
            .access_qualifier = access_qualifier(function, i),
            .type_qualifier = type_qualifier(function, i),
        };
        place_argument(function, i, &arguments[i], &kernel->info);
    }
    kernel->info.arguments = arguments;
    kernel->info.argument_count = count;
}

static void append_type_hint(GString *attributes, LLVMValueRef hint)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(hint, 0));
    LLVMTypeRef element = element_type(type);
    g_string_append(attributes, "vec_type_hint(");
    if (LLVMGetTypeKind(element) == LLVMIntegerTypeKind) {
        static const char *const names[] = {"char", "short", "int", "long"};
        unsigned rank = g_bit_storage(LLVMGetIntTypeWidth(element) / 16 * 2) - 1;
        g_string_append_printf(attributes, "%s%s", metadata_number(hint, 1) ? "" : "u",
                               names[MIN(rank, 3)]);
    } else {
        char *name = LLVMPrintTypeToString(element);
        g_string_append(attributes, name);
        LLVMDisposeMessage(name);
    }
    if (is_vector(type))
        g_string_append_printf(attributes, "%u", LLVMGetVectorSize(type));
    g_string_append(attributes, ") ");
}

static char *describe_attributes(LLVMValueRef function)
{
    GString *attributes = g_string_new("");
    static const char *const sizes[] = {"reqd_work_group_size", "work_group_size_hint"};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        LLVMValueRef node = metadata_find(function, sizes[i]);
        if (node)
            g_string_append_printf(attributes, "%s(%u,%u,%u) ", sizes[i], metadata_number(node, 0),
                                   metadata_number(node, 1), metadata_number(node, 2));
    }
    LLVMValueRef sub_group = metadata_find(function, "intel_reqd_sub_group_size");
    if (sub_group)
        g_string_append_printf(attributes, "intel_reqd_sub_group_size(%u) ",
                               metadata_number(sub_group, 0));
    LLVMValueRef hint = metadata_find(function, "vec_type_hint");
    if (hint)
        append_type_hint(attributes, hint);
    return g_strchomp(g_string_free(attributes, false));
}

static struct kernel describe_kernel(struct compilation *compilation, LLVMValueRef function)
{
    struct kernel kernel = {.function = function};
    kernel.info.name = keep(compilation, g_strdup(name_of(function)));
    kernel.info.attributes = keep(compilation, describe_attributes(function));
    kernel.info.uniform_groups = attribute_is(function, "uniform-work-group-size", "true");
    kernel.info.flushes_denormals =
        attribute_is(function, "denormal-fp-math", "preserve-sign,preserve-sign");
    LLVMValueRef required = metadata_find(function, "reqd_work_group_size");
    for (unsigned i = 0; required && i < 3; i++)
        kernel.info.required_local_size[i] = metadata_number(required, i);
    LLVMValueRef sub_group = metadata_find(function, "intel_reqd_sub_group_size");
    kernel.info.requires_sub_group_size = sub_group != NULL;
    kernel.info.sub_group_size =
        sub_group ? metadata_number(sub_group, 0) : compilation->sub_group_size;
    describe_arguments(compilation, &kernel);
    return kernel;
}

void find_kernels(struct compilation *compilation)
{
    GArray *kernels = g_array_new(false, false, sizeof(struct kernel));
    compilation->relaxed_math = true;
    FOR_EACH_FUNCTION (function, compilation->module) {
        if (LLVMIsDeclaration(function))
            continue;
        /* Linked units may have had different options. */
        compilation->relaxed_math &= attribute_is(function, "unsafe-fp-math", "true") &&
                                     attribute_is(function, "no-nans-fp-math", "true");
        if (metadata_find(function, "kernel_arg_addr_space")) {
            struct kernel kernel = describe_kernel(compilation, function);
            g_array_append_val(kernels, kernel);
        }
    }
    compilation->kernel_count = kernels->len;
    compilation->kernels = keep(compilation, g_array_free(kernels, false));
}

static void specialise(struct kernel *kernel, const struct launch_shape *shape)
{
    for (unsigned i = 0; i < 3 && shape->local_size[0]; i++)
        kernel->info.required_local_size[i] = (uint32_t)shape->local_size[i];
    kernel->is_specialised = shape_is_specialised(shape);
    kernel->info.uniform_groups |= kernel->is_specialised;
    kernel->tile_rows = (unsigned)shape->tile_rows;
    kernel->formats = shape->formats;
    kernel->has_huge_object = shape->has_huge_object;
    kernel->has_ragged_rows = shape->has_ragged_rows;
    kernel->distinct_buffers = shape->distinct_buffers;
}

bool select_kernel(struct compilation *compilation, const char *name,
                   const struct launch_shape *shape)
{
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        struct kernel *kernel = &compilation->kernels[i];
        if (!g_str_equal(kernel->info.name, name))
            continue;
        if (shape)
            specialise(kernel, shape);
        compilation->kernels = kernel;
        compilation->kernel_count = 1;
        return true;
    }
    return build_error(NULL, "there is no kernel '%s'", name);
}
