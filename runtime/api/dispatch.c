/* The table through which loaders call the runtime. Loaders do not check its entries, so none is
 * NULL. */
#include "runtime/api/object.h"

/* The two stand for the functions of extensions that the device does not list. They ignore their
 * arguments, so one serves every signature. */
static cl_int unlisted_status(void)
{
    return CL_INVALID_OPERATION;
}

static void *unlisted_handle(void)
{
    return NULL;
}

/* Loaders export those of OpenGL and EGL whatever a device lists, so programs may try them and read
 * the status. No context here was made from an OpenGL one. */
static cl_mem from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                             cl_int *errcode_ret)
{
    (void)context, (void)flags, (void)buffer;
    return refused(CL_INVALID_CONTEXT, errcode_ret);
}

static cl_mem from_gl_texture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                              cl_GLint level, cl_GLuint texture, cl_int *errcode_ret)
{
    (void)target, (void)level;
    return from_gl_buffer(context, flags, texture, errcode_ret);
}

static cl_event from_gl_sync(cl_context context, void *sync, cl_int *errcode_ret)
{
    (void)context, (void)sync;
    return refused(CL_INVALID_CONTEXT, errcode_ret);
}

static cl_event from_egl_sync(cl_context context, void *sync, void *display, cl_int *errcode_ret)
{
    (void)display;
    return from_gl_sync(context, sync, errcode_ret);
}

static cl_mem from_egl_image(cl_context context, void *display, void *image, cl_mem_flags flags,
                             const intptr_t *properties, cl_int *errcode_ret)
{
    (void)display, (void)image, (void)properties;
    return from_gl_buffer(context, flags, 0, errcode_ret);
}

#define ENTRY(name) .name = name
#define UNLISTED(name, stand_in) .name = (void *)stand_in

const cl_icd_dispatch dispatch_table = {
    ENTRY(clGetPlatformIDs),
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clCreateContextFromType),
    ENTRY(clRetainContext),
    ENTRY(clReleaseContext),
    ENTRY(clGetContextInfo),
    ENTRY(clCreateCommandQueue),
    ENTRY(clRetainCommandQueue),
    ENTRY(clReleaseCommandQueue),
    ENTRY(clGetCommandQueueInfo),
    ENTRY(clSetCommandQueueProperty),
    ENTRY(clCreateBuffer),
    ENTRY(clCreateImage2D),
    ENTRY(clCreateImage3D),
    ENTRY(clRetainMemObject),
    ENTRY(clReleaseMemObject),
    ENTRY(clGetSupportedImageFormats),
    ENTRY(clGetMemObjectInfo),
    ENTRY(clGetImageInfo),
    ENTRY(clCreateSampler),
    ENTRY(clRetainSampler),
    ENTRY(clReleaseSampler),
    ENTRY(clGetSamplerInfo),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clCreateProgramWithBinary),
    ENTRY(clRetainProgram),
    ENTRY(clReleaseProgram),
    ENTRY(clBuildProgram),
    ENTRY(clUnloadCompiler),
    ENTRY(clGetProgramInfo),
    ENTRY(clGetProgramBuildInfo),
    ENTRY(clCreateKernel),
    ENTRY(clCreateKernelsInProgram),
    ENTRY(clRetainKernel),
    ENTRY(clReleaseKernel),
    ENTRY(clSetKernelArg),
    ENTRY(clGetKernelInfo),
    ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clWaitForEvents),
    ENTRY(clGetEventInfo),
    ENTRY(clRetainEvent),
    ENTRY(clReleaseEvent),
    ENTRY(clGetEventProfilingInfo),
    ENTRY(clFlush),
    ENTRY(clFinish),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueCopyBuffer),
    ENTRY(clEnqueueReadImage),
    ENTRY(clEnqueueWriteImage),
    ENTRY(clEnqueueCopyImage),
    ENTRY(clEnqueueCopyImageToBuffer),
    ENTRY(clEnqueueCopyBufferToImage),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueMapImage),
    ENTRY(clEnqueueUnmapMemObject),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clEnqueueTask),
    ENTRY(clEnqueueNativeKernel),
    ENTRY(clEnqueueMarker),
    ENTRY(clEnqueueWaitForEvents),
    ENTRY(clEnqueueBarrier),
    ENTRY(clGetExtensionFunctionAddress),
    ENTRY(clSetEventCallback),
    ENTRY(clCreateSubBuffer),
    ENTRY(clSetMemObjectDestructorCallback),
    ENTRY(clCreateUserEvent),
    ENTRY(clSetUserEventStatus),
    ENTRY(clEnqueueReadBufferRect),
    ENTRY(clEnqueueWriteBufferRect),
    ENTRY(clEnqueueCopyBufferRect),
    ENTRY(clCreateSubDevices),
    ENTRY(clRetainDevice),
    ENTRY(clReleaseDevice),
    ENTRY(clCreateImage),
    ENTRY(clCreateProgramWithBuiltInKernels),
    ENTRY(clCompileProgram),
    ENTRY(clLinkProgram),
    ENTRY(clUnloadPlatformCompiler),
    ENTRY(clGetKernelArgInfo),
    ENTRY(clEnqueueFillBuffer),
    ENTRY(clEnqueueFillImage),
    ENTRY(clEnqueueMigrateMemObjects),
    ENTRY(clEnqueueMarkerWithWaitList),
    ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
    ENTRY(clCreateCommandQueueWithProperties),
    ENTRY(clCreatePipe),
    ENTRY(clGetPipeInfo),
    ENTRY(clSVMAlloc),
    ENTRY(clSVMFree),
    ENTRY(clEnqueueSVMFree),
    ENTRY(clEnqueueSVMMemcpy),
    ENTRY(clEnqueueSVMMemFill),
    ENTRY(clEnqueueSVMMap),
    ENTRY(clEnqueueSVMUnmap),
    ENTRY(clCreateSamplerWithProperties),
    ENTRY(clSetKernelArgSVMPointer),
    ENTRY(clSetKernelExecInfo),
    ENTRY(clCloneKernel),
    ENTRY(clCreateProgramWithIL),
    ENTRY(clEnqueueSVMMigrateMem),
    ENTRY(clGetDeviceAndHostTimer),
    ENTRY(clGetHostTimer),
    ENTRY(clGetKernelSubGroupInfo),
    ENTRY(clSetDefaultDeviceCommandQueue),
    ENTRY(clSetProgramReleaseCallback),
    ENTRY(clSetProgramSpecializationConstant),
    ENTRY(clCreateBufferWithProperties),
    ENTRY(clCreateImageWithProperties),
    ENTRY(clSetContextDestructorCallback),

    UNLISTED(clCreateFromGLBuffer, from_gl_buffer),
    UNLISTED(clCreateFromGLTexture2D, from_gl_texture),
    UNLISTED(clCreateFromGLTexture3D, from_gl_texture),
    UNLISTED(clCreateFromGLRenderbuffer, from_gl_buffer),
    UNLISTED(clGetGLObjectInfo, unlisted_status),
    UNLISTED(clGetGLTextureInfo, unlisted_status),
    UNLISTED(clEnqueueAcquireGLObjects, unlisted_status),
    UNLISTED(clEnqueueReleaseGLObjects, unlisted_status),
    UNLISTED(clGetGLContextInfoKHR, unlisted_status),
    UNLISTED(clGetDeviceIDsFromD3D10KHR, unlisted_status),
    UNLISTED(clCreateFromD3D10BufferKHR, unlisted_handle),
    UNLISTED(clCreateFromD3D10Texture2DKHR, unlisted_handle),
    UNLISTED(clCreateFromD3D10Texture3DKHR, unlisted_handle),
    UNLISTED(clEnqueueAcquireD3D10ObjectsKHR, unlisted_status),
    UNLISTED(clEnqueueReleaseD3D10ObjectsKHR, unlisted_status),
    UNLISTED(clCreateSubDevicesEXT, unlisted_status),
    UNLISTED(clRetainDeviceEXT, unlisted_status),
    UNLISTED(clReleaseDeviceEXT, unlisted_status),
    UNLISTED(clCreateEventFromGLsyncKHR, from_gl_sync),
    UNLISTED(clCreateFromGLTexture, from_gl_texture),
    UNLISTED(clGetDeviceIDsFromD3D11KHR, unlisted_status),
    UNLISTED(clCreateFromD3D11BufferKHR, unlisted_handle),
    UNLISTED(clCreateFromD3D11Texture2DKHR, unlisted_handle),
    UNLISTED(clCreateFromD3D11Texture3DKHR, unlisted_handle),
    UNLISTED(clCreateFromDX9MediaSurfaceKHR, unlisted_handle),
    UNLISTED(clEnqueueAcquireD3D11ObjectsKHR, unlisted_status),
    UNLISTED(clEnqueueReleaseD3D11ObjectsKHR, unlisted_status),
    UNLISTED(clGetDeviceIDsFromDX9MediaAdapterKHR, unlisted_status),
    UNLISTED(clEnqueueAcquireDX9MediaSurfacesKHR, unlisted_status),
    UNLISTED(clEnqueueReleaseDX9MediaSurfacesKHR, unlisted_status),
    UNLISTED(clCreateFromEGLImageKHR, from_egl_image),
    UNLISTED(clEnqueueAcquireEGLObjectsKHR, unlisted_status),
    UNLISTED(clEnqueueReleaseEGLObjectsKHR, unlisted_status),
    UNLISTED(clCreateEventFromEGLSyncKHR, from_egl_sync),
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
};
