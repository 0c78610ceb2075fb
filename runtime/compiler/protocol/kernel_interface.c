/* The record is itself a bundle, in which each argument has one record of each of its tags. */
#include "runtime/compiler/protocol/kernel_interface.h"

#include "runtime/compiler/protocol/protocol.h"

#include <stdlib.h>
#include <string.h>

enum { NAME = 1, ATTRIBUTES, SIZES, ARGUMENT_NAME, ARGUMENT_TYPE, ARGUMENT_LAYOUT };

struct sizes {
    uint64_t local_bytes, private_bytes;
    uint32_t argument_count, argument_bytes, required_local_size[3], uniform_groups;
    uint32_t sub_group_size, requires_sub_group_size;
};

struct layout {
    uint32_t kind, offset, size, access_qualifier, type_qualifier;
};

void kernel_interface_add(struct bundle *bundle, const struct kernel_info *info)
{
    struct sizes sizes = {.local_bytes = info->local_bytes,
                          .private_bytes = info->private_bytes,
                          .argument_count = info->argument_count,
                          .argument_bytes = info->argument_bytes,
                          .uniform_groups = info->uniform_groups,
                          .sub_group_size = info->sub_group_size,
                          .requires_sub_group_size = info->requires_sub_group_size};
    memcpy(sizes.required_local_size, info->required_local_size, sizeof sizes.required_local_size);
    struct bundle inner = {0};
    bundle_add_text(&inner, NAME, info->name);
    bundle_add_text(&inner, ATTRIBUTES, info->attributes);
    bundle_add(&inner, SIZES, &sizes, sizeof sizes);
    for (uint32_t i = 0; i < info->argument_count; i++) {
        const struct kernel_argument *argument = &info->arguments[i];
        struct layout layout = {argument->kind, argument->offset, argument->size,
                                argument->access_qualifier, argument->type_qualifier};
        bundle_add_text(&inner, ARGUMENT_NAME, argument->name);
        bundle_add_text(&inner, ARGUMENT_TYPE, argument->type_name);
        bundle_add(&inner, ARGUMENT_LAYOUT, &layout, sizeof layout);
    }
    if (bundle_seal(&inner))
        bundle_add(bundle, RECORD_INTERFACE, inner.data, inner.size);
    else
        bundle->failed = true;
    bundle_free(&inner);
}

static bool read_arguments(const struct bundle *inner, struct kernel_argument *arguments,
                           uint32_t count)
{
    struct record name = {0}, type = {0}, record = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct layout layout;
        if (!bundle_next(inner, ARGUMENT_NAME, &name) ||
            !bundle_next(inner, ARGUMENT_TYPE, &type) ||
            !bundle_next(inner, ARGUMENT_LAYOUT, &record) || record.size != sizeof layout)
            return false;
        memcpy(&layout, record.data, sizeof layout);
        arguments[i] = (struct kernel_argument){.name = name.data,
                                                .type_name = type.data,
                                                .kind = layout.kind,
                                                .offset = layout.offset,
                                                .size = layout.size,
                                                .access_qualifier = layout.access_qualifier,
                                                .type_qualifier = layout.type_qualifier};
    }
    return true;
}

struct kernel_info *kernel_interface_read(struct record record)
{
    const struct bundle inner = {.data = (char *)record.data, .size = record.size};
    struct sizes sizes;
    if (!bundle_check(&inner) || bundle_find(&inner, SIZES).size != sizeof sizes)
        return NULL;
    memcpy(&sizes, bundle_find(&inner, SIZES).data, sizeof sizes);
    struct kernel_info *info =
        malloc(sizeof *info + sizes.argument_count * sizeof(struct kernel_argument));
    if (!info)
        return NULL;
    struct kernel_argument *arguments = (struct kernel_argument *)(info + 1);
    *info = (struct kernel_info){.name = bundle_find(&inner, NAME).data,
                                 .attributes = bundle_find(&inner, ATTRIBUTES).data,
                                 .arguments = arguments,
                                 .argument_count = sizes.argument_count,
                                 .argument_bytes = sizes.argument_bytes,
                                 .uniform_groups = sizes.uniform_groups,
                                 .sub_group_size = sizes.sub_group_size,
                                 .requires_sub_group_size = sizes.requires_sub_group_size,
                                 .local_bytes = sizes.local_bytes,
                                 .private_bytes = sizes.private_bytes};
    memcpy(info->required_local_size, sizes.required_local_size, sizeof sizes.required_local_size);
    if (info->name && info->attributes && read_arguments(&inner, arguments, sizes.argument_count))
        return info;
    free(info);
    return NULL;
}
