/* The functions of optional OpenCL 3.0 features that the device says it lacks, with the errors that
 * the specification gives for that case. */
#include "runtime/api/kernel.h"
#include "runtime/api/queue.h"

#define UNUSED __attribute__((unused))

static cl_int lacks_feature(const void *handle, const struct object_type *type)
{
    return object_is(handle, type) ? CL_INVALID_OPERATION : type->invalid;
}

cl_int clCreateSubDevices(cl_device_id in_device,
                          UNUSED const cl_device_partition_property *properties,
                          UNUSED cl_uint num_devices, UNUSED cl_device_id *out_devices,
                          UNUSED cl_uint *num_devices_ret)
{
    return object_is(in_device, &device_type) ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 UNUSED cl_command_queue_properties properties,
                                 UNUSED cl_bool enable,
                                 UNUSED cl_command_queue_properties *old_properties)
{
    return lacks_feature(command_queue, &queue_type);
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, UNUSED cl_device_id device,
                                      UNUSED cl_command_queue command_queue)
{
    return lacks_feature(context, &context_type);
}

cl_mem clCreatePipe(cl_context context, UNUSED cl_mem_flags flags, UNUSED cl_uint pipe_packet_size,
                    UNUSED cl_uint pipe_max_packets, UNUSED const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    return refused(lacks_feature(context, &context_type), errcode_ret);
}

cl_int clGetPipeInfo(UNUSED cl_mem pipe, UNUSED cl_pipe_info param_name,
                     UNUSED size_t param_value_size, UNUSED void *param_value,
                     UNUSED size_t *param_value_size_ret)
{
    return CL_INVALID_MEM_OBJECT;
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             UNUSED const char *kernel_names, cl_int *errcode_ret)
{
    if (!object_is(context, &context_type))
        return refused(CL_INVALID_CONTEXT, errcode_ret);
    struct device_list devices;
    cl_int status = device_list_choose(&context->devices, num_devices, device_list, &devices);
    return refused(status == CL_SUCCESS ? CL_INVALID_VALUE : status, errcode_ret);
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   UNUSED void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                                   UNUSED void *user_data)
{
    return lacks_feature(program, &program_type);
}
