/* Makes kernels that are alike but for one thing, and kernels that only seem to differ. It works in
 * the current directory. */
#include "tests/layer/clients/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL "kernel void work(global int *n) { *n += STEP; }\n"

static struct session session;

static cl_program from_source(cl_context context, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    return program;
}

/* PoCL 3.1's worker may release an event after clFinish has returned, and crashes if the queue's
 * sub-device is gone by then. */
static void wait_until_sole_owner(cl_command_queue queue)
{
    for (int tries = 0; tries < 1000; tries++) {
        cl_uint owners;
        CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof owners, &owners, NULL));
        if (owners == 1)
            return;
        usleep(1000);
    }
}

static void launch_on(cl_context context, cl_device_id device, cl_program program, int times)
{
    struct session own = {.context = context};
    own.queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = session_kernel(program, "work");
    cl_mem buffer = session_buffer(&own, 4, NULL);
    SET_ARGUMENT(kernel, 0, buffer);
    while (times--)
        session_launch(&own, kernel, 1, 1);
    CHECK(clFinish(own.queue));
    CHECK(clReleaseMemObject(buffer) || clReleaseKernel(kernel));
    wait_until_sole_owner(own.queue);
    CHECK(clReleaseCommandQueue(own.queue));
}

/* Releases the program. */
static void launch(cl_program program, int times)
{
    launch_on(session.context, session.device, program, times);
    CHECK(clReleaseProgram(program));
}

/* The header may be NULL. */
static cl_program compiled(const char *source, const char *options, const char *header)
{
    cl_program unit = from_source(session.context, source);
    cl_program embedded = header ? from_source(session.context, header) : NULL;
    CHECK(clCompileProgram(unit, 0, NULL, options, header != NULL, header ? &embedded : NULL,
                           header ? &(const char *){"step.h"} : NULL, NULL, NULL));
    if (embedded)
        CHECK(clReleaseProgram(embedded));
    return unit;
}

/* Links the unit after one that does not hold the kernel, and releases it. */
static cl_program linked(cl_program unit, const char *options)
{
    cl_int status;
    cl_program units[] = {compiled("int helper(int x) { return x; }", "", NULL), unit};
    cl_program program =
        clLinkProgram(session.context, 0, NULL, options, 2, units, NULL, NULL, &status);
    CHECK(status || clReleaseProgram(units[0]) || clReleaseProgram(units[1]));
    return program;
}

static void options(void)
{
    launch(linked(compiled(KERNEL, "-DSTEP=1", NULL), ""), 1);
    launch(linked(compiled(KERNEL, "-DSTEP=2", NULL), ""), 4);
    launch(linked(compiled(KERNEL, "-DSTEP=1", NULL), "-cl-denorms-are-zero"), 8);
    launch(linked(compiled(KERNEL, "-DSTEP=1", NULL), ""), 2);
}

static void save(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    CHECK(!file || fwrite(data, 1, size, file) != size || fclose(file));
}

static void headers(void)
{
    const char *source = "#include \"step.h\"\n" KERNEL, *outer = "#include \"inner.h\"\n";
    const char *steps[] = {"#define STEP 1\n", "#define STEP 2\n", "#define STEP 1\n"};
    for (int i = 0; i < 3; i++)
        launch(linked(compiled(source, "", steps[i]), ""), 1 << i);
    save("step.h", outer, strlen(outer));
    for (int i = 0; i < 3; i++) {
        save("inner.h", steps[i], strlen(steps[i]));
        launch(session_program(&session, source, "-I ."), 8 << i);
    }
}

/* The driver refuses to build a program that has a kernel, so its options stay. */
static void refused(void)
{
    cl_program program = session_program(&session, KERNEL, "-DSTEP=1");
    cl_kernel kernel = session_kernel(program, "work");
    CHECK(clBuildProgram(program, 0, NULL, "-DSTEP=2", NULL, NULL) != CL_INVALID_OPERATION);
    launch_on(session.context, session.device, program, 1);
    CHECK(clReleaseKernel(kernel));
    CHECK(clBuildProgram(program, 0, NULL, "-DSTEP=3", NULL, NULL));
    launch(program, 2);
}

static void cloned(void)
{
    cl_program program = session_program(&session, KERNEL, "-DSTEP=1");
    cl_kernel kernel = session_kernel(program, "work");
    CHECK(clReleaseProgram(program));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    cl_mem buffer = session_buffer(&session, 4, NULL);
    SET_ARGUMENT(clone, 0, buffer);
    session_launch(&session, clone, 1, 1);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseMemObject(buffer) || clReleaseKernel(clone) || clReleaseKernel(kernel));
}

/* Launches first, since some drivers then put more into the binary. */
static void store(void)
{
    cl_program program = session_program(&session, KERNEL, "-DSTEP=1 -cl-mad-enable");
    launch_on(session.context, session.device, program, 1);
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    void *binary = allocate(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    save("binary", binary, size);
    free(binary);
    CHECK(clReleaseProgram(program));
}

static void load(void)
{
    static unsigned char binary[1 << 22];
    FILE *file = fopen("binary", "rb");
    size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
    CHECK(!file || fclose(file));
    for (int i = 0; i < 2; i++) {
        cl_program program =
            clCreateProgramWithBinary(session.context, 1, &session.device, &size,
                                      &(const unsigned char *){binary}, NULL, NULL);
        CHECK(clBuildProgram(program, 0, NULL, i ? "-cl-mad-enable" : NULL, NULL, NULL));
        launch(program, 2 << i);
    }
}

/* Starts before the process that stores the binary, and goes on once there is a line of input. */
static void load_later(void)
{
    puts("ready");
    CHECK(fflush(stdout) || getchar() == EOF);
    load();
}

static cl_uint list_devices(cl_device_id devices[8])
{
    cl_uint count;
    CHECK(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 8, devices, &count));
    return count;
}

/* Each device has its own context and build. Later ones are used first. */
static void use_each(const cl_device_id *devices, cl_uint count)
{
    while (count--) {
        cl_context context = clCreateContext(NULL, 1, &devices[count], NULL, NULL, NULL);
        cl_program program = from_source(context, KERNEL);
        CHECK(clBuildProgram(program, 0, NULL, "-DSTEP=1", NULL, NULL));
        launch_on(context, devices[count], program, (int)count + 1);
        CHECK(clReleaseProgram(program) || clReleaseContext(context));
    }
}

static void twins(void)
{
    cl_device_id devices[8];
    use_each(devices, list_devices(devices));
}

/* Makes them one at a time, twice over. */
static void sub_devices(void)
{
    enum { COUNT = 5 };
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    for (int round = 0; round < 2; round++) {
        cl_device_id devices[COUNT];
        for (int i = 0; i < COUNT; i++)
            CHECK(clCreateSubDevices(session.device, one_unit, 1, &devices[i], NULL));
        use_each(devices, COUNT);
        for (int i = 0; i < COUNT; i++)
            CHECK(clReleaseDevice(devices[i]));
    }
}

static void rebuilds(void)
{
    for (int i = 0; i < 6; i++)
        use_each(&session.device, 1);
}

/* One program, built with other options for each of two devices. */
static void per_device_options(void)
{
    cl_device_id devices[8];
    CHECK(list_devices(devices) < 2);
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    cl_program program = from_source(context, KERNEL);
    for (int i = 0; i < 2; i++)
        CHECK(clBuildProgram(program, 1, &devices[i], i ? "-DSTEP=2" : "-DSTEP=1", NULL, NULL));
    for (int i = 0; i < 2; i++)
        launch_on(context, devices[i], program, i + 1);
    CHECK(clReleaseProgram(program) || clReleaseContext(context));
}

int main(int count, char **words)
{
    (void)count;
    static const struct scenario scenarios[] = {{"options", options},
                                                {"headers", headers},
                                                {"refused", refused},
                                                {"cloned", cloned},
                                                {"store", store},
                                                {"load", load},
                                                {"load-later", load_later},
                                                {"twins", twins},
                                                {"sub-devices", sub_devices},
                                                {"rebuilds", rebuilds},
                                                {"per-device-options", per_device_options},
                                                {0}};
    session = session_open(0);
    int status = scenario_run(scenarios, words);
    session_close(&session);
    return status;
}
