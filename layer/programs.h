/* The program's OpenCL programs and kernels. */
#pragma once

#include "layer/dispatch.h"
#include "layer/objects.h"
#include "tracepoints/events.h"

LIBRARY_WIDE const struct object_class program_class, kernel_class;

/* Each follows a creation that succeeded. A length of 0, or no lengths, stands for a C string. */
void program_created_from_source(cl_program handle, cl_uint count, const char **strings,
                                 const size_t *lengths);
void program_created_from_code(cl_program handle, cl_uint count, const void *const *pieces,
                               const size_t *lengths);

bool program_is_known(cl_program handle);

/* The hash of a program that is linked from these. */
uint64_t program_hash_inputs(cl_uint count, const cl_program *inputs);

/* Describes a program that the driver has accepted, and gives its id, or 0 without memory. One that
 * is not known yet gets this hash. Kernels that are made from now on get new ids. */
uint32_t program_note_build(cl_program handle, uint64_t content_hash);

void kernels_created(const cl_kernel *handles, cl_uint count);

/* What an enqueue needs to know of a kernel. The handle may be bad. */
struct kernel_identity {
    uint32_t id; /* 0 for an unknown one */
    bool recorded;
};
struct kernel_identity kernel_identify(cl_kernel handle);

/* For a kernel that the driver has accepted, but whose creation the layer did not see. */
uint32_t kernel_adopt(cl_kernel handle);
