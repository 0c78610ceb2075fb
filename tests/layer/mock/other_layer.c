/* Someone else's loader layer, which prints a line for each launch. */
#include "support/macros.h"

#include <CL/cl_layer.h>
#include <stdio.h>
#include <string.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event)
{
    puts("other layer");
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                        waits, event);
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof version)
        return CL_INVALID_VALUE;
    memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    *num_entries_ret = (cl_uint)min_u64(num_entries, sizeof own / sizeof(void *));
    next = target_dispatch;
    memcpy(&own, next, *num_entries_ret * sizeof(void *));
    own.clEnqueueNDRangeKernel = launch;
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
