#include "examples/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void check_status(cl_int status, const char *expression, const char *file, int line)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s:%d: OpenCL error %d from %s\n", file, line, status, expression);
    exit(EXIT_FAILURE);
}

struct session session_open(cl_command_queue_properties properties)
{
    struct session session;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &session.platform, NULL));
    CHECK(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 1, &session.device, NULL));
    session.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, &status);
    CHECK(status);
    session.queue = clCreateCommandQueue(session.context, session.device, properties, &status);
    CHECK(status);
    return session;
}

void session_close(struct session *session)
{
    CHECK(clReleaseCommandQueue(session->queue));
    CHECK(clReleaseContext(session->context));
}

static void print_build_log(cl_program program, cl_device_id device)
{
    size_t size;
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = allocate(size);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    fprintf(stderr, "%s\n", log);
    free(log);
}

cl_program session_program(const struct session *session, const char *source, const char *options)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(session->context, 1, &source, NULL, &status);
    CHECK(status);
    cl_int build = clBuildProgram(program, 1, &session->device, options, NULL, NULL);
    if (build != CL_SUCCESS)
        print_build_log(program, session->device);
    CHECK(build);
    return program;
}

cl_kernel session_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

cl_mem session_buffer(const struct session *session, size_t size, const void *contents)
{
    cl_int status;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = clCreateBuffer(session->context, flags, size, (void *)contents, &status);
    CHECK(status);
    return buffer;
}

void session_read(const struct session *session, cl_mem buffer, size_t size, void *contents)
{
    CHECK(clEnqueueReadBuffer(session->queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
}

void session_launch(const struct session *session, cl_kernel kernel, size_t global, size_t local)
{
    CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 1, NULL, &global, local ? &local : NULL, 0,
                                 NULL, NULL));
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory) {
        perror("calloc");
        exit(EXIT_FAILURE);
    }
    return memory;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
