#include "layer/twin_devices.h"

#include "layer/call.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 64 };

/* Frees the first. */
static bool answer_is(char *answer, const char *wanted)
{
    bool same = answer && wanted && strcmp(answer, wanted) == 0;
    free(answer);
    return same;
}

static char *query_uuid(cl_device_id handle)
{
    char *extensions = QUERY_TEXT(clGetDeviceInfo, handle, CL_DEVICE_EXTENSIONS);
    bool has_uuid = extensions && strstr(extensions, "cl_khr_device_uuid");
    free(extensions);
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    char *text = has_uuid && QUERY_VALUE(uuid, clGetDeviceInfo, handle, CL_DEVICE_UUID_KHR)
                     ? malloc(2 * sizeof uuid + 1)
                     : NULL;
    for (size_t i = 0; text && i < sizeof uuid; i++)
        snprintf(text + 2 * i, 3, "%02x", uuid[i]);
    return text;
}

struct twins {
    cl_device_id handle;
    struct device_event *description;
    uint32_t count;
    bool share_uuid;
};

static void count_on_platform(struct twins *twins, cl_platform_id platform)
{
    cl_uint count = 0;
    DRIVER->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    cl_device_id *devices = count ? calloc(count, sizeof *devices) : NULL;
    if (!devices || DRIVER->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL))
        count = 0;
    struct device_event *description = twins->description;
    for (cl_uint i = 0; i < count; i++) {
        if (devices[i] == twins->handle) {
            /* A loader may list one driver twice. */
            description->index = description->index ?: ++twins->count;
            continue;
        }
        char *name = QUERY_TEXT(clGetDeviceInfo, devices[i], CL_DEVICE_NAME);
        if (answer_is(name, description->name)) {
            twins->count++;
            twins->share_uuid |= answer_is(query_uuid(devices[i]), description->uuid);
        }
    }
    free(devices);
}

void twins_tell_apart(cl_device_id handle, struct device_event *description)
{
    description->uuid = query_uuid(handle);
    struct twins twins = {handle, description, 0, false};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (DRIVER->clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < min_u64(count, MAX_PLATFORMS); i++) {
        char *name = QUERY_TEXT(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME);
        if (answer_is(name, description->platform))
            count_on_platform(&twins, platforms[i]);
    }
    if (twins.count < 2)
        description->index = 0;
    if (twins.share_uuid) {
        free((char *)description->uuid);
        description->uuid = NULL;
    }
}
