/* The one platform, and a device for each selected driver. All last as long as the process. */
#pragma once

#include "runtime/api/object.h"
#include "runtime/devices/driver.h"

#define PLATFORM_PROFILE "FULL_PROFILE"
#define PLATFORM_VERSION "OpenCL 3.0 clscope " CLSCOPE_VERSION
#define PLATFORM_NUMERIC_VERSION CL_MAKE_VERSION(3, 0, 0)

enum { MAX_DEVICES = 2, MAX_EXTENSIONS = 64 };

struct _cl_device_id {
    struct object object;
    const struct driver *driver;
};

struct device_list {
    cl_uint count;
    cl_device_id items[MAX_DEVICES];
};

struct _cl_platform_id {
    struct object object;
    struct device_list devices;
    cl_name_version extensions[MAX_EXTENSIONS]; /* ends with an empty name */
    bool images;                                /* the compiler has the image functions */
    bool takes_spirv;                           /* the translator is there */
};

extern const struct object_type platform_type, device_type;

cl_platform_id platform_get(void);

/* Whether the compiler offers an extension or an OpenCL C feature. */
bool platform_offers(const char *name);

/* Gives CL_INVALID_DEVICE_TYPE or CL_DEVICE_NOT_FOUND unless there is one at least. */
cl_int platform_find_devices(cl_device_type type, struct device_list *found);

/* The device's index in the list, or -1. */
int device_list_find(const struct device_list *list, cl_device_id device);

/* Sets `chosen` to the program's list without its repeats, if all of it is among `allowed`. */
cl_int device_list_choose(const struct device_list *allowed, cl_uint count,
                          const cl_device_id *devices, struct device_list *chosen);
