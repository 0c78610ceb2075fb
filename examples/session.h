/* The set-up that every small OpenCL program needs. Any failure ends the program with a message. */
#pragma once

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

struct session {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

#define CHECK(status) check_status(status, #status, __FILE__, __LINE__)
void check_status(cl_int status, const char *expression, const char *file, int line);

/* Opens the first device of the first platform, with a queue that has these properties. */
struct session session_open(cl_command_queue_properties properties);
void session_close(struct session *session);

cl_program session_program(const struct session *session, const char *source, const char *options);
cl_kernel session_kernel(cl_program program, const char *name);

/* A buffer that starts as a copy of `contents`, unless that is NULL. */
cl_mem session_buffer(const struct session *session, size_t size, const void *contents);
void session_read(const struct session *session, cl_mem buffer, size_t size, void *contents);

/* Enqueues a one-dimensional launch. A local size of 0 leaves the choice to the driver. */
void session_launch(const struct session *session, cl_kernel kernel, size_t global, size_t local);

#define SET_ARGUMENT(kernel, index, variable) \
    CHECK(clSetKernelArg(kernel, index, sizeof(variable), &(variable)))

/* Zeroed memory, to be freed with free(). */
void *allocate(size_t size);

/* Of a steady clock. */
double seconds_now(void);

#ifdef __cplusplus
}
#endif
