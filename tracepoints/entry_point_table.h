/* The one table of OpenCL entry points. It yields the layer's exported symbols, dispatch table and
 * wrappers, and the names of calls and their arguments.
 *
 * Recordings hold a function's place in the table and its arguments' places in the row. So a new
 * function goes at the very end, and a row's recorded parameters stay as they are.
 *
 * A row is (name, return type, what is returned, parameters...). CORE rows are the loader's
 * functions; EXTENSION rows come from clGetExtensionFunctionAddress*. What is returned is one of
 *   STATUS, VOID
 *   CREATED, MAPPED       a new handle or a mapping, with the status in errcode_ret
 *   ALLOCATED, ADDRESS    the same without a status
 * A parameter is (type, name, role), where the role is an `enum argument_kind` or one of
 *   UNSEEN                not recorded
 *   VALUE                 the `size` bytes behind it, if they fit a word
 *   NEW_EVENT             the event stored through it
 *   QUEUE_PROPERTIES      the CL_QUEUE_PROPERTIES in the list
 *   LIST, CREATED_LIST, RELEASED_LIST    of `count`, `*count_ret` and `pointer_count` handles; the
 *                         last is empty where `notify` is left to release them */
#pragma once

/* Newer headers hide this provisional extension's handle. */
typedef struct _cl_command_buffer_khr *cl_command_buffer_khr; // NOLINT(*-reserved-identifier)

// clang-format off
#define ENTRY_POINTS(CORE, EXTENSION) \
    PLATFORM_ENTRY_POINTS(CORE) \
    MEMORY_ENTRY_POINTS(CORE) \
    PROGRAM_ENTRY_POINTS(CORE) \
    EVENT_ENTRY_POINTS(CORE) \
    COMMAND_ENTRY_POINTS(CORE) \
    LOADER_EXTENSION_ENTRY_POINTS(CORE) \
    DRIVER_EXTENSION_ENTRY_POINTS(EXTENSION)

#define PLATFORM_IN (cl_platform_id, platform, HANDLE)
#define DEVICE_IN (cl_device_id, device, HANDLE)
#define CONTEXT_IN (cl_context, context, HANDLE)
#define QUEUE_IN (cl_command_queue, queue, HANDLE)
#define PROGRAM_IN (cl_program, program, HANDLE)
#define KERNEL_IN (cl_kernel, kernel, HANDLE)
#define MEMORY_IN(name) (cl_mem, name, HANDLE)
#define SIZE_IN(name) (size_t, name, SIZE)
#define SIZES_IN(name) (const size_t *, name, UNSEEN)
#define MEMORY_FLAGS_IN (cl_mem_flags, flags, MEMORY_FLAGS)
#define BLOCKING_IN (cl_bool, blocking, BOOLEAN)
#define GL_TEXTURE_IN (cl_uint, target, BITS), (cl_int, level, SIGNED), (cl_uint, texture, NUMBER)
#define USER_DATA (void *, user_data, UNSEEN)
#define ERROR_OUT (cl_int *, errcode_ret, UNSEEN)
#define EVENT_OUT (cl_event *, event, NEW_EVENT)
#define WAITS (cl_uint, count, NUMBER), (const cl_event *, wait_list, LIST)
#define WAITS_AND_EVENT WAITS, EVENT_OUT
#define ANSWER SIZE_IN(size), (void *, value, UNSEEN), (size_t *, size_ret, UNSEEN)
#define QUERY (cl_uint, name, CONSTANT), ANSWER
#define SUB_GROUP_QUERY \
    KERNEL_IN, DEVICE_IN, (cl_uint, name, CONSTANT), SIZE_IN(input_size), \
    (const void *, input, UNSEEN), ANSWER
#define RECTANGLES \
    SIZES_IN(origin), SIZES_IN(other_origin), SIZES_IN(region), SIZE_IN(row_pitch), \
    SIZE_IN(slice_pitch), SIZE_IN(other_row_pitch), SIZE_IN(other_slice_pitch)

#define PLATFORM_ENTRY_POINTS(ROW) \
    ROW(clGetPlatformIDs, cl_int, STATUS, (cl_uint, capacity, NUMBER), \
        (cl_platform_id *, platforms, UNSEEN), (cl_uint *, count_ret, UNSEEN)) \
    ROW(clGetPlatformInfo, cl_int, STATUS, PLATFORM_IN, QUERY) \
    ROW(clGetExtensionFunctionAddress, void *, ADDRESS, (const char *, name, UNSEEN)) \
    ROW(clGetExtensionFunctionAddressForPlatform, void *, ADDRESS, PLATFORM_IN, \
        (const char *, name, UNSEEN)) \
    ROW(clUnloadCompiler, cl_int, STATUS, (void, , UNSEEN)) \
    ROW(clUnloadPlatformCompiler, cl_int, STATUS, PLATFORM_IN) \
    ROW(clGetDeviceIDs, cl_int, STATUS, PLATFORM_IN, (cl_device_type, type, DEVICE_TYPE), \
        (cl_uint, capacity, NUMBER), (cl_device_id *, devices, UNSEEN), \
        (cl_uint *, count_ret, UNSEEN)) \
    ROW(clGetDeviceInfo, cl_int, STATUS, DEVICE_IN, QUERY) \
    ROW(clCreateSubDevices, cl_int, STATUS, DEVICE_IN, \
        (const cl_device_partition_property *, properties, UNSEEN), (cl_uint, capacity, NUMBER), \
        (cl_device_id *, devices, CREATED_LIST), (cl_uint *, count_ret, UNSEEN)) \
    ROW(clRetainDevice, cl_int, STATUS, (cl_device_id, device, RETAINED)) \
    ROW(clReleaseDevice, cl_int, STATUS, (cl_device_id, device, RELEASED)) \
    ROW(clGetDeviceAndHostTimer, cl_int, STATUS, DEVICE_IN, (cl_ulong *, device_time, UNSEEN), \
        (cl_ulong *, host_time, UNSEEN)) \
    ROW(clGetHostTimer, cl_int, STATUS, DEVICE_IN, (cl_ulong *, host_time, UNSEEN)) \
    ROW(clCreateContext, cl_context, CREATED, (const cl_context_properties *, properties, UNSEEN), \
        (cl_uint, count, NUMBER), (const cl_device_id *, devices, LIST), \
        (error_callback *, notify, UNSEEN), USER_DATA, ERROR_OUT) \
    ROW(clCreateContextFromType, cl_context, CREATED, \
        (const cl_context_properties *, properties, UNSEEN), (cl_device_type, type, DEVICE_TYPE), \
        (error_callback *, notify, UNSEEN), USER_DATA, ERROR_OUT) \
    ROW(clRetainContext, cl_int, STATUS, (cl_context, context, RETAINED)) \
    ROW(clReleaseContext, cl_int, STATUS, (cl_context, context, RELEASED)) \
    ROW(clGetContextInfo, cl_int, STATUS, CONTEXT_IN, QUERY) \
    ROW(clSetContextDestructorCallback, cl_int, STATUS, CONTEXT_IN, \
        (context_callback *, notify, UNSEEN), USER_DATA) \
    ROW(clCreateCommandQueue, cl_command_queue, CREATED, CONTEXT_IN, DEVICE_IN, \
        (cl_command_queue_properties, properties, QUEUE_FLAGS), ERROR_OUT) \
    ROW(clCreateCommandQueueWithProperties, cl_command_queue, CREATED, CONTEXT_IN, DEVICE_IN, \
        (const cl_properties *, properties, QUEUE_PROPERTIES), ERROR_OUT) \
    ROW(clRetainCommandQueue, cl_int, STATUS, (cl_command_queue, queue, RETAINED)) \
    ROW(clReleaseCommandQueue, cl_int, STATUS, (cl_command_queue, queue, RELEASED)) \
    ROW(clGetCommandQueueInfo, cl_int, STATUS, QUEUE_IN, QUERY) \
    ROW(clSetCommandQueueProperty, cl_int, STATUS, QUEUE_IN, \
        (cl_command_queue_properties, properties, QUEUE_FLAGS), (cl_bool, enable, BOOLEAN), \
        (cl_command_queue_properties *, old, UNSEEN)) \
    ROW(clSetDefaultDeviceCommandQueue, cl_int, STATUS, CONTEXT_IN, DEVICE_IN, QUEUE_IN) \
    ROW(clFlush, cl_int, STATUS, QUEUE_IN) \
    ROW(clFinish, cl_int, STATUS, QUEUE_IN)

#define MEMORY_ENTRY_POINTS(ROW) \
    ROW(clCreateBuffer, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, SIZE_IN(size), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateBufferWithProperties, cl_mem, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), MEMORY_FLAGS_IN, SIZE_IN(size), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateSubBuffer, cl_mem, CREATED, MEMORY_IN(buffer), MEMORY_FLAGS_IN, \
        (cl_uint, type, CONSTANT), (const void *, region, UNSEEN), ERROR_OUT) \
    ROW(clCreateImage, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (const cl_image_format *, format, UNSEEN), (const cl_image_desc *, description, UNSEEN), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateImageWithProperties, cl_mem, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), MEMORY_FLAGS_IN, \
        (const cl_image_format *, format, UNSEEN), (const cl_image_desc *, description, UNSEEN), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateImage2D, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (const cl_image_format *, format, UNSEEN), (size_t, width, NUMBER), \
        (size_t, height, NUMBER), SIZE_IN(row_pitch), (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateImage3D, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (const cl_image_format *, format, UNSEEN), (size_t, width, NUMBER), \
        (size_t, height, NUMBER), (size_t, depth, NUMBER), SIZE_IN(row_pitch), \
        SIZE_IN(slice_pitch), (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreatePipe, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, (cl_uint, packet_size, SIZE), \
        (cl_uint, packets, NUMBER), (const cl_pipe_properties *, properties, UNSEEN), ERROR_OUT) \
    ROW(clRetainMemObject, cl_int, STATUS, (cl_mem, memory, RETAINED)) \
    ROW(clReleaseMemObject, cl_int, STATUS, (cl_mem, memory, RELEASED)) \
    ROW(clGetSupportedImageFormats, cl_int, STATUS, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (cl_uint, type, CONSTANT), (cl_uint, capacity, NUMBER), \
        (cl_image_format *, formats, UNSEEN), (cl_uint *, count_ret, UNSEEN)) \
    ROW(clGetMemObjectInfo, cl_int, STATUS, MEMORY_IN(memory), QUERY) \
    ROW(clGetImageInfo, cl_int, STATUS, MEMORY_IN(image), QUERY) \
    ROW(clGetPipeInfo, cl_int, STATUS, MEMORY_IN(pipe), QUERY) \
    ROW(clSetMemObjectDestructorCallback, cl_int, STATUS, MEMORY_IN(memory), \
        (memory_callback *, notify, UNSEEN), USER_DATA) \
    ROW(clSVMAlloc, void *, ALLOCATED, CONTEXT_IN, MEMORY_FLAGS_IN, SIZE_IN(size), \
        (cl_uint, alignment, NUMBER)) \
    ROW(clSVMFree, void, VOID, CONTEXT_IN, (void *, pointer, RELEASED)) \
    ROW(clCreateSampler, cl_sampler, CREATED, CONTEXT_IN, (cl_bool, normalized, BOOLEAN), \
        (cl_uint, addressing, CONSTANT), (cl_uint, filter, CONSTANT), ERROR_OUT) \
    ROW(clCreateSamplerWithProperties, cl_sampler, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), ERROR_OUT) \
    ROW(clRetainSampler, cl_int, STATUS, (cl_sampler, sampler, RETAINED)) \
    ROW(clReleaseSampler, cl_int, STATUS, (cl_sampler, sampler, RELEASED)) \
    ROW(clGetSamplerInfo, cl_int, STATUS, (cl_sampler, sampler, HANDLE), QUERY)

#define PROGRAM_ENTRY_POINTS(ROW) \
    ROW(clCreateProgramWithSource, cl_program, CREATED, CONTEXT_IN, (cl_uint, count, NUMBER), \
        (const char **, strings, UNSEEN), SIZES_IN(lengths), ERROR_OUT) \
    ROW(clCreateProgramWithBinary, cl_program, CREATED, CONTEXT_IN, (cl_uint, count, NUMBER), \
        (const cl_device_id *, devices, LIST), SIZES_IN(lengths), \
        (const unsigned char **, binaries, UNSEEN), (cl_int *, statuses, UNSEEN), ERROR_OUT) \
    ROW(clCreateProgramWithBuiltInKernels, cl_program, CREATED, CONTEXT_IN, \
        (cl_uint, count, NUMBER), (const cl_device_id *, devices, LIST), \
        (const char *, names, UNSEEN), ERROR_OUT) \
    ROW(clCreateProgramWithIL, cl_program, CREATED, CONTEXT_IN, (const void *, code, UNSEEN), \
        SIZE_IN(size), ERROR_OUT) \
    ROW(clRetainProgram, cl_int, STATUS, (cl_program, program, RETAINED)) \
    ROW(clReleaseProgram, cl_int, STATUS, (cl_program, program, RELEASED)) \
    ROW(clBuildProgram, cl_int, STATUS, PROGRAM_IN, (cl_uint, count, NUMBER), \
        (const cl_device_id *, devices, LIST), (const char *, options, UNSEEN), \
        (program_callback *, notify, UNSEEN), USER_DATA) \
    ROW(clCompileProgram, cl_int, STATUS, PROGRAM_IN, (cl_uint, count, NUMBER), \
        (const cl_device_id *, devices, LIST), (const char *, options, UNSEEN), \
        (cl_uint, header_count, NUMBER), (const cl_program *, headers, UNSEEN), \
        (const char **, header_names, UNSEEN), (program_callback *, notify, UNSEEN), USER_DATA) \
    ROW(clLinkProgram, cl_program, CREATED, CONTEXT_IN, (cl_uint, device_count, NUMBER), \
        (const cl_device_id *, devices, UNSEEN), (const char *, options, UNSEEN), \
        (cl_uint, count, NUMBER), (const cl_program *, inputs, LIST), \
        (program_callback *, notify, UNSEEN), USER_DATA, ERROR_OUT) \
    ROW(clSetProgramReleaseCallback, cl_int, STATUS, PROGRAM_IN, \
        (program_callback *, notify, UNSEEN), USER_DATA) \
    ROW(clSetProgramSpecializationConstant, cl_int, STATUS, PROGRAM_IN, (cl_uint, id, NUMBER), \
        SIZE_IN(size), (const void *, value, VALUE)) \
    ROW(clGetProgramInfo, cl_int, STATUS, PROGRAM_IN, QUERY) \
    ROW(clGetProgramBuildInfo, cl_int, STATUS, PROGRAM_IN, DEVICE_IN, QUERY) \
    ROW(clCreateKernel, cl_kernel, CREATED, PROGRAM_IN, (const char *, name, UNSEEN), ERROR_OUT) \
    ROW(clCreateKernelsInProgram, cl_int, STATUS, PROGRAM_IN, (cl_uint, capacity, NUMBER), \
        (cl_kernel *, kernels, CREATED_LIST), (cl_uint *, count_ret, UNSEEN)) \
    ROW(clCloneKernel, cl_kernel, CREATED, KERNEL_IN, ERROR_OUT) \
    ROW(clRetainKernel, cl_int, STATUS, (cl_kernel, kernel, RETAINED)) \
    ROW(clReleaseKernel, cl_int, STATUS, (cl_kernel, kernel, RELEASED)) \
    ROW(clSetKernelArg, cl_int, STATUS, KERNEL_IN, (cl_uint, index, NUMBER), SIZE_IN(size), \
        (const void *, value, VALUE)) \
    ROW(clSetKernelArgSVMPointer, cl_int, STATUS, KERNEL_IN, (cl_uint, index, NUMBER), \
        (const void *, value, POINTER)) \
    ROW(clSetKernelExecInfo, cl_int, STATUS, KERNEL_IN, (cl_uint, name, CONSTANT), SIZE_IN(size), \
        (const void *, value, UNSEEN)) \
    ROW(clGetKernelInfo, cl_int, STATUS, KERNEL_IN, QUERY) \
    ROW(clGetKernelArgInfo, cl_int, STATUS, KERNEL_IN, (cl_uint, index, NUMBER), QUERY) \
    ROW(clGetKernelWorkGroupInfo, cl_int, STATUS, KERNEL_IN, DEVICE_IN, QUERY) \
    ROW(clGetKernelSubGroupInfo, cl_int, STATUS, SUB_GROUP_QUERY)

#define EVENT_ENTRY_POINTS(ROW) \
    ROW(clWaitForEvents, cl_int, STATUS, (cl_uint, count, NUMBER), \
        (const cl_event *, events, LIST)) \
    ROW(clGetEventInfo, cl_int, STATUS, (cl_event, event, HANDLE), QUERY) \
    ROW(clGetEventProfilingInfo, cl_int, STATUS, (cl_event, event, HANDLE), QUERY) \
    ROW(clCreateUserEvent, cl_event, CREATED, CONTEXT_IN, ERROR_OUT) \
    ROW(clRetainEvent, cl_int, STATUS, (cl_event, event, RETAINED)) \
    ROW(clReleaseEvent, cl_int, STATUS, (cl_event, event, RELEASED)) \
    ROW(clSetUserEventStatus, cl_int, STATUS, (cl_event, event, HANDLE), (cl_int, status, SIGNED)) \
    ROW(clSetEventCallback, cl_int, STATUS, (cl_event, event, HANDLE), (cl_int, status, SIGNED), \
        (event_callback *, notify, UNSEEN), USER_DATA)

#define COMMAND_ENTRY_POINTS(ROW) \
    ROW(clEnqueueNDRangeKernel, cl_int, STATUS, QUEUE_IN, KERNEL_IN, \
        (cl_uint, dimensions, NUMBER), SIZES_IN(offset), SIZES_IN(global), SIZES_IN(local), \
        WAITS_AND_EVENT) \
    ROW(clEnqueueTask, cl_int, STATUS, QUEUE_IN, KERNEL_IN, WAITS_AND_EVENT) \
    ROW(clEnqueueNativeKernel, cl_int, STATUS, QUEUE_IN, (native_kernel *, function, POINTER), \
        (void *, block, UNSEEN), SIZE_IN(size), (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), (const void **, places, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueReadBuffer, cl_int, STATUS, QUEUE_IN, MEMORY_IN(buffer), BLOCKING_IN, \
        SIZE_IN(offset), SIZE_IN(size), (void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueReadBufferRect, cl_int, STATUS, QUEUE_IN, MEMORY_IN(buffer), BLOCKING_IN, \
        RECTANGLES, (void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueReadImage, cl_int, STATUS, QUEUE_IN, MEMORY_IN(image), BLOCKING_IN, \
        SIZES_IN(origin), SIZES_IN(region), SIZE_IN(row_pitch), SIZE_IN(slice_pitch), \
        (void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueWriteBuffer, cl_int, STATUS, QUEUE_IN, MEMORY_IN(buffer), BLOCKING_IN, \
        SIZE_IN(offset), SIZE_IN(size), (const void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueWriteBufferRect, cl_int, STATUS, QUEUE_IN, MEMORY_IN(buffer), BLOCKING_IN, \
        RECTANGLES, (const void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueWriteImage, cl_int, STATUS, QUEUE_IN, MEMORY_IN(image), BLOCKING_IN, \
        SIZES_IN(origin), SIZES_IN(region), SIZE_IN(row_pitch), SIZE_IN(slice_pitch), \
        (const void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueCopyBuffer, cl_int, STATUS, QUEUE_IN, MEMORY_IN(source), MEMORY_IN(target), \
        SIZE_IN(source_offset), SIZE_IN(target_offset), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueCopyBufferRect, cl_int, STATUS, QUEUE_IN, MEMORY_IN(source), MEMORY_IN(target), \
        RECTANGLES, WAITS_AND_EVENT) \
    ROW(clEnqueueCopyImage, cl_int, STATUS, QUEUE_IN, MEMORY_IN(source), MEMORY_IN(target), \
        SIZES_IN(source_origin), SIZES_IN(target_origin), SIZES_IN(region), WAITS_AND_EVENT) \
    ROW(clEnqueueCopyImageToBuffer, cl_int, STATUS, QUEUE_IN, MEMORY_IN(source), \
        MEMORY_IN(target), SIZES_IN(origin), SIZES_IN(region), SIZE_IN(offset), WAITS_AND_EVENT) \
    ROW(clEnqueueCopyBufferToImage, cl_int, STATUS, QUEUE_IN, MEMORY_IN(source), \
        MEMORY_IN(target), SIZE_IN(offset), SIZES_IN(origin), SIZES_IN(region), WAITS_AND_EVENT) \
    ROW(clEnqueueFillBuffer, cl_int, STATUS, QUEUE_IN, MEMORY_IN(buffer), \
        (const void *, pattern, UNSEEN), SIZE_IN(pattern_size), SIZE_IN(offset), SIZE_IN(size), \
        WAITS_AND_EVENT) \
    ROW(clEnqueueFillImage, cl_int, STATUS, QUEUE_IN, MEMORY_IN(image), \
        (const void *, color, UNSEEN), SIZES_IN(origin), SIZES_IN(region), WAITS_AND_EVENT) \
    ROW(clEnqueueMapBuffer, void *, MAPPED, QUEUE_IN, MEMORY_IN(buffer), BLOCKING_IN, \
        (cl_map_flags, flags, MAP_FLAGS), SIZE_IN(offset), SIZE_IN(size), WAITS_AND_EVENT, \
        ERROR_OUT) \
    ROW(clEnqueueMapImage, void *, MAPPED, QUEUE_IN, MEMORY_IN(image), BLOCKING_IN, \
        (cl_map_flags, flags, MAP_FLAGS), SIZES_IN(origin), SIZES_IN(region), \
        (size_t *, row_pitch, UNSEEN), (size_t *, slice_pitch, UNSEEN), WAITS_AND_EVENT, \
        ERROR_OUT) \
    ROW(clEnqueueUnmapMemObject, cl_int, STATUS, QUEUE_IN, MEMORY_IN(memory), \
        (void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueMigrateMemObjects, cl_int, STATUS, QUEUE_IN, (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), (cl_mem_migration_flags, flags, BITS), WAITS_AND_EVENT) \
    ROW(clEnqueueMarker, cl_int, STATUS, QUEUE_IN, EVENT_OUT) \
    ROW(clEnqueueBarrier, cl_int, STATUS, QUEUE_IN) \
    ROW(clEnqueueWaitForEvents, cl_int, STATUS, QUEUE_IN, WAITS) \
    ROW(clEnqueueMarkerWithWaitList, cl_int, STATUS, QUEUE_IN, WAITS_AND_EVENT) \
    ROW(clEnqueueBarrierWithWaitList, cl_int, STATUS, QUEUE_IN, WAITS_AND_EVENT) \
    ROW(clEnqueueSVMFree, cl_int, STATUS, QUEUE_IN, (cl_uint, pointer_count, NUMBER), \
        (void **, pointers, RELEASED_LIST), (free_callback *, notify, UNSEEN), USER_DATA, \
        (cl_uint, count, NUMBER), (const cl_event *, wait_list, UNSEEN), EVENT_OUT) \
    ROW(clEnqueueSVMMemcpy, cl_int, STATUS, QUEUE_IN, BLOCKING_IN, (void *, target, POINTER), \
        (const void *, source, POINTER), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueSVMMemFill, cl_int, STATUS, QUEUE_IN, (void *, pointer, POINTER), \
        (const void *, pattern, UNSEEN), SIZE_IN(pattern_size), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueSVMMap, cl_int, STATUS, QUEUE_IN, BLOCKING_IN, (cl_map_flags, flags, MAP_FLAGS), \
        (void *, pointer, POINTER), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueSVMUnmap, cl_int, STATUS, QUEUE_IN, (void *, pointer, POINTER), WAITS_AND_EVENT) \
    ROW(clEnqueueSVMMigrateMem, cl_int, STATUS, QUEUE_IN, (cl_uint, pointer_count, NUMBER), \
        (const void **, pointers, UNSEEN), SIZES_IN(sizes), (cl_mem_migration_flags, flags, BITS), \
        WAITS_AND_EVENT)

#define LOADER_EXTENSION_ENTRY_POINTS(ROW) \
    ROW(clCreateFromGLBuffer, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (cl_uint, buffer, NUMBER), ERROR_OUT) \
    ROW(clCreateFromGLTexture, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, GL_TEXTURE_IN, \
        ERROR_OUT) \
    ROW(clCreateFromGLTexture2D, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, GL_TEXTURE_IN, \
        ERROR_OUT) \
    ROW(clCreateFromGLTexture3D, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, GL_TEXTURE_IN, \
        ERROR_OUT) \
    ROW(clCreateFromGLRenderbuffer, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (cl_uint, buffer, NUMBER), ERROR_OUT) \
    ROW(clGetGLObjectInfo, cl_int, STATUS, MEMORY_IN(memory), (cl_uint *, type, UNSEEN), \
        (cl_uint *, name, UNSEEN)) \
    ROW(clGetGLTextureInfo, cl_int, STATUS, MEMORY_IN(memory), QUERY) \
    ROW(clGetGLContextInfoKHR, cl_int, STATUS, \
        (const cl_context_properties *, properties, UNSEEN), QUERY) \
    ROW(clEnqueueAcquireGLObjects, cl_int, STATUS, QUEUE_IN, (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueReleaseGLObjects, cl_int, STATUS, QUEUE_IN, (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clCreateEventFromGLsyncKHR, cl_event, CREATED, CONTEXT_IN, (cl_GLsync, sync, POINTER), \
        ERROR_OUT) \
    ROW(clCreateFromEGLImageKHR, cl_mem, CREATED, CONTEXT_IN, (void *, display, POINTER), \
        (void *, image, POINTER), MEMORY_FLAGS_IN, (const intptr_t *, properties, UNSEEN), \
        ERROR_OUT) \
    ROW(clEnqueueAcquireEGLObjectsKHR, cl_int, STATUS, QUEUE_IN, (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueReleaseEGLObjectsKHR, cl_int, STATUS, QUEUE_IN, (cl_uint, object_count, NUMBER), \
        (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clCreateEventFromEGLSyncKHR, cl_event, CREATED, CONTEXT_IN, (void *, sync, POINTER), \
        (void *, display, POINTER), ERROR_OUT) \
    ROW(clCreateSubDevicesEXT, cl_int, STATUS, DEVICE_IN, \
        (const cl_properties *, properties, UNSEEN), (cl_uint, capacity, NUMBER), \
        (cl_device_id *, devices, CREATED_LIST), (cl_uint *, count_ret, UNSEEN)) \
    ROW(clRetainDeviceEXT, cl_int, STATUS, (cl_device_id, device, RETAINED)) \
    ROW(clReleaseDeviceEXT, cl_int, STATUS, (cl_device_id, device, RELEASED)) \
    ROW(clGetKernelSubGroupInfoKHR, cl_int, STATUS, SUB_GROUP_QUERY)

#define DRIVER_EXTENSION_ENTRY_POINTS(ROW) \
    ROW(clCreateCommandQueueWithPropertiesKHR, cl_command_queue, CREATED, CONTEXT_IN, DEVICE_IN, \
        (const cl_properties *, properties, QUEUE_PROPERTIES), ERROR_OUT) \
    ROW(clCreateCommandBufferKHR, cl_command_buffer_khr, CREATED, (cl_uint, count, NUMBER), \
        (const cl_command_queue *, queues, LIST), (const cl_properties *, properties, UNSEEN), \
        ERROR_OUT) \
    ROW(clRetainCommandBufferKHR, cl_int, STATUS, \
        (cl_command_buffer_khr, command_buffer, RETAINED)) \
    ROW(clReleaseCommandBufferKHR, cl_int, STATUS, \
        (cl_command_buffer_khr, command_buffer, RELEASED)) \
    ROW(clEnqueueCommandBufferKHR, cl_int, STATUS, (cl_uint, queue_count, NUMBER), \
        (cl_command_queue *, queues, UNSEEN), (cl_command_buffer_khr, command_buffer, HANDLE), WAITS_AND_EVENT) \
    ROW(clEnqueueAcquireExternalMemObjectsKHR, cl_int, STATUS, QUEUE_IN, \
        (cl_uint, object_count, NUMBER), (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueReleaseExternalMemObjectsKHR, cl_int, STATUS, QUEUE_IN, \
        (cl_uint, object_count, NUMBER), (const cl_mem *, objects, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueWaitSemaphoresKHR, cl_int, STATUS, QUEUE_IN, (cl_uint, semaphore_count, NUMBER), \
        (const void *, semaphores, UNSEEN), (const cl_ulong *, payloads, UNSEEN), WAITS_AND_EVENT) \
    ROW(clEnqueueSignalSemaphoresKHR, cl_int, STATUS, QUEUE_IN, \
        (cl_uint, semaphore_count, NUMBER), (const void *, semaphores, UNSEEN), \
        (const cl_ulong *, payloads, UNSEEN), WAITS_AND_EVENT) \
    ROW(clHostMemAllocINTEL, void *, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), SIZE_IN(size), (cl_uint, alignment, NUMBER), \
        ERROR_OUT) \
    ROW(clDeviceMemAllocINTEL, void *, CREATED, CONTEXT_IN, DEVICE_IN, \
        (const cl_properties *, properties, UNSEEN), SIZE_IN(size), (cl_uint, alignment, NUMBER), \
        ERROR_OUT) \
    ROW(clSharedMemAllocINTEL, void *, CREATED, CONTEXT_IN, DEVICE_IN, \
        (const cl_properties *, properties, UNSEEN), SIZE_IN(size), (cl_uint, alignment, NUMBER), \
        ERROR_OUT) \
    ROW(clMemFreeINTEL, cl_int, STATUS, CONTEXT_IN, (void *, pointer, RELEASED)) \
    ROW(clMemBlockingFreeINTEL, cl_int, STATUS, CONTEXT_IN, (void *, pointer, RELEASED)) \
    ROW(clSetKernelArgMemPointerINTEL, cl_int, STATUS, KERNEL_IN, (cl_uint, index, NUMBER), \
        (const void *, value, POINTER)) \
    ROW(clEnqueueMemcpyINTEL, cl_int, STATUS, QUEUE_IN, BLOCKING_IN, (void *, target, POINTER), \
        (const void *, source, POINTER), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueMemFillINTEL, cl_int, STATUS, QUEUE_IN, (void *, pointer, POINTER), \
        (const void *, pattern, UNSEEN), SIZE_IN(pattern_size), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueMemsetINTEL, cl_int, STATUS, QUEUE_IN, (void *, pointer, POINTER), \
        (cl_int, value, SIGNED), SIZE_IN(size), WAITS_AND_EVENT) \
    ROW(clEnqueueMigrateMemINTEL, cl_int, STATUS, QUEUE_IN, (const void *, pointer, POINTER), \
        SIZE_IN(size), (cl_mem_migration_flags, flags, BITS), WAITS_AND_EVENT) \
    ROW(clEnqueueMemAdviseINTEL, cl_int, STATUS, QUEUE_IN, (const void *, pointer, POINTER), \
        SIZE_IN(size), (cl_uint, advice, NUMBER), WAITS_AND_EVENT) \
    ROW(clCreateProgramWithILKHR, cl_program, CREATED, CONTEXT_IN, (const void *, code, UNSEEN), \
        SIZE_IN(size), ERROR_OUT) \
    ROW(clCreateBufferWithPropertiesINTEL, cl_mem, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), MEMORY_FLAGS_IN, SIZE_IN(size), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateImageWithPropertiesINTEL, cl_mem, CREATED, CONTEXT_IN, \
        (const cl_properties *, properties, UNSEEN), MEMORY_FLAGS_IN, \
        (const cl_image_format *, format, UNSEEN), (const cl_image_desc *, description, UNSEEN), \
        (void *, host_ptr, POINTER), ERROR_OUT) \
    ROW(clCreateBufferNV, cl_mem, CREATED, CONTEXT_IN, MEMORY_FLAGS_IN, \
        (cl_bitfield, more_flags, BITS), SIZE_IN(size), (void *, host_ptr, POINTER), ERROR_OUT)
// clang-format on
