/* The program's kernel objects. */
#pragma once

#include "layer/dispatch.h"
#include "layer/objects.h"

LIBRARY_WIDE const struct object_class kernel_class;

void kernels_created(const cl_kernel *handles, cl_uint count);

/* What an enqueue needs to know of a kernel. The handles may be bad. */
struct kernel_identity {
    uint32_t id; /* 0 for an unknown one */
    bool recorded;
};
struct kernel_identity kernel_identify(cl_kernel handle, cl_command_queue queue);

/* For a kernel that the driver has accepted, but whose creation the layer did not see. */
uint32_t kernel_adopt(cl_kernel handle);
