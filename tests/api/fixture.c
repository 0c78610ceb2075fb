#include "tests/api/fixture.h"

#include <stdlib.h>

struct session session;
cl_int status;

int fixture_open(void **state)
{
    (void)state;
    session = session_open(0);
    return 0;
}

int fixture_close(void **state)
{
    (void)state;
    session_close(&session);
    return 0;
}

cl_int event_status(cl_event event)
{
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

cl_command_queue queue_with(cl_command_queue_properties properties)
{
    return MADE(clCreateCommandQueue(session.context, session.device, properties, &status));
}

cl_kernel kernel_from(const char *source, const char *options)
{
    cl_program program = session_program(&session, source, options);
    cl_kernel kernel = session_kernel(program, "k");
    assert_ok(clReleaseProgram(program));
    return kernel;
}

size_t random_below(size_t limit)
{
    static unsigned short seed[3] = {1, 2, 3};
    return (size_t)nrand48(seed) % limit;
}

unsigned char *random_bytes(size_t size)
{
    unsigned char *bytes = allocate(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)random_below(256);
    return bytes;
}

void assert_buffer_holds(cl_mem buffer, const void *expected, size_t size)
{
    void *actual = allocate(size);
    session_read(&session, buffer, size, actual);
    assert_memory_equal(actual, expected, size);
    free(actual);
}
