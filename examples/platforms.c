/* Lists each OpenCL platform: its id, its descriptions and how many devices it has. */
#include "examples/session.h"

#include <stdio.h>
#include <stdlib.h>

static void print_text(cl_platform_id platform, const char *label, cl_platform_info query)
{
    size_t size;
    CHECK(clGetPlatformInfo(platform, query, 0, NULL, &size));
    char *text = allocate(size);
    CHECK(clGetPlatformInfo(platform, query, size, text, NULL));
    printf("  %-11s %s\n", label, text);
    free(text);
}

static cl_uint count_devices(cl_platform_id platform)
{
    cl_uint count;
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (status == CL_DEVICE_NOT_FOUND)
        return 0;
    CHECK(status);
    return count;
}

int main(void)
{
    cl_uint count;
    CHECK(clGetPlatformIDs(0, NULL, &count));
    cl_platform_id *platforms = allocate(count * sizeof(cl_platform_id));
    CHECK(clGetPlatformIDs(count, platforms, NULL));

    for (cl_uint i = 0; i < count; i++) {
        printf("platform %u\n", i);
        printf("  %-11s %p\n", "id", (void *)platforms[i]);
        print_text(platforms[i], "name", CL_PLATFORM_NAME);
        print_text(platforms[i], "vendor", CL_PLATFORM_VENDOR);
        print_text(platforms[i], "profile", CL_PLATFORM_PROFILE);
        print_text(platforms[i], "version", CL_PLATFORM_VERSION);
        print_text(platforms[i], "extensions", CL_PLATFORM_EXTENSIONS);
        printf("  %-11s %u\n", "devices", count_devices(platforms[i]));
    }
    free(platforms);
    return 0;
}
