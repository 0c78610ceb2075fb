/* A kernel's sub-groups have one size, whatever the launch. */
#include "runtime/api/device_limits.h"
#include "runtime/api/kernel.h"
#include "runtime/api/query.h"

#include <CL/cl_ext.h>

static size_t most_items(const struct kernel_info *info)
{
    const uint32_t *required = info->required_local_size;
    return required[0] ? (size_t)required[0] * required[1] * required[2]
                       : device_model()->max_group_size;
}

static size_t count_sub_groups(const struct kernel_info *info, size_t items)
{
    return items / info->sub_group_size + (items % info->sub_group_size != 0);
}

static bool holds_dimensions(size_t bytes)
{
    return bytes && bytes <= sizeof(size_t[3]) && bytes % sizeof(size_t) == 0;
}

/* All zeros if no local size gives `count` whole sub-groups. */
static cl_int answer_local_size(const struct query *query, const struct kernel_info *info,
                                size_t count)
{
    size_t bytes = query->value ? query->capacity : sizeof(size_t[3]);
    if (!holds_dimensions(bytes))
        return CL_INVALID_VALUE;
    size_t local[3] = {0, 0, 0};
    const uint32_t *required = info->required_local_size;
    bool possible = count && count <= most_items(info) / info->sub_group_size &&
                    (!required[0] || count * info->sub_group_size == most_items(info));
    for (size_t d = bytes / sizeof(size_t); d < 3; d++)
        possible = possible && required[d] <= 1;
    for (unsigned d = 0; d < 3 && possible; d++)
        local[d] = required[0] ? required[d] : d ? 1 : count * info->sub_group_size;
    return answer_bytes(query, local, bytes);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info param_name, size_t input_value_size,
                               const void *input_value, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    if (!object_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    const struct device_list *devices = &kernel->program->devices;
    const struct kernel_target *target =
        kernel_target_on(kernel, !device && devices->count == 1 ? devices->items[0] : device);
    if (!target)
        return CL_INVALID_DEVICE;
    const struct query *query =
        &(struct query){param_value_size, param_value, param_value_size_ret};
    const struct kernel_info *info = target->info;
    const size_t *input = input_value;
    switch (param_name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: {
        if (!input || !holds_dimensions(input_value_size))
            return CL_INVALID_VALUE;
        size_t items = 1;
        for (size_t d = 0; d < input_value_size / sizeof(size_t); d++)
            items *= input[d];
        return ANSWER(query, size_t,
                      param_name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
                          ? count_sub_groups(info, items)
                          : info->sub_group_size);
    }
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return input && input_value_size == sizeof(size_t) ? answer_local_size(query, info, *input)
                                                           : CL_INVALID_VALUE;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return ANSWER(query, size_t, count_sub_groups(info, most_items(info)));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return ANSWER(query, size_t, 0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return ANSWER(query, size_t, info->requires_sub_group_size ? info->sub_group_size : 0);
    default:
        return CL_INVALID_VALUE;
    }
}
