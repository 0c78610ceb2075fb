#include "tests/api/fixture.h"

static void *shared(size_t size)
{
    void *memory = clSVMAlloc(session.context, CL_MEM_READ_WRITE, size, 0);
    assert_non_null(memory);
    return memory;
}

TEST(allocation_is_checked)
{
    assert_null(clSVMAlloc(session.context, 0, 0, 0));
    assert_null(clSVMAlloc(session.context, 0, 8, 3));
    assert_null(clSVMAlloc(session.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0));
    assert_null(clSVMAlloc(session.context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, 0));
    assert_int_equal((uintptr_t)shared(1) % sizeof(cl_long16), 0); /* the context frees it */
}

TEST(a_kernel_follows_the_hosts_pointers)
{
    struct node {
        struct node *next;
        cl_long value;
    } *first = shared(sizeof *first), *second = shared(sizeof *second);
    assert_ok(
        clEnqueueSVMMap(session.queue, CL_TRUE, CL_MAP_WRITE, first, sizeof *first, NO_EVENTS));
    *first = (struct node){second, 5};
    assert_ok(clEnqueueSVMUnmap(session.queue, first, NO_EVENTS));
    assert_ok(clEnqueueSVMMemFill(session.queue, &second->value, &(cl_long){37}, sizeof(cl_long),
                                  sizeof(cl_long), NO_EVENTS));

    cl_kernel kernel =
        kernel_from("struct node { global struct node *next; long value; };\n"
                    "kernel void k(global struct node *list) { list->next->value += list->value; }",
                    "-cl-std=CL3.0");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, first));
    assert_ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof second, &second));
    session_launch(&session, kernel, 1, 1);
    cl_long sum;
    assert_int_equal(clEnqueueSVMMemcpy(session.queue, CL_TRUE, first, &first->next, 1, NO_EVENTS),
                     CL_MEM_COPY_OVERLAP);
    assert_ok(
        clEnqueueSVMMemcpy(session.queue, CL_TRUE, &sum, &second->value, sizeof sum, NO_EVENTS));
    assert_int_equal(sum, 42);
    assert_ok(clReleaseKernel(kernel));
    clSVMFree(session.context, first);
    clSVMFree(session.context, second);
}

static cl_int migrate(const void *pointer, size_t size)
{
    return clEnqueueSVMMigrateMem(session.queue, 1, &pointer, &size, 0, NO_EVENTS);
}

TEST(allocations_are_known_until_their_turn_to_be_freed)
{
    char *memory = shared(256);
    assert_refused(clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, 257, memory, &status),
                   CL_INVALID_BUFFER_SIZE);
    cl_mem buffer =
        MADE(clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, 128, memory + 128, &status));
    assert_true(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    assert_ok(clReleaseMemObject(buffer));

    cl_event gate = MADE(clCreateUserEvent(session.context, &status));
    assert_ok(clEnqueueSVMFree(session.queue, 1, (void *[]){memory}, NULL, NULL, 1, &gate, NULL));
    assert_ok(migrate(memory + 255, 1));
    assert_int_equal(migrate(memory + 255, 2), CL_INVALID_VALUE);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(session.queue));
    assert_int_equal(migrate(memory, 1), CL_INVALID_VALUE);
    assert_ok(clReleaseEvent(gate));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocation_is_checked),
        cmocka_unit_test(a_kernel_follows_the_hosts_pointers),
        cmocka_unit_test(allocations_are_known_until_their_turn_to_be_freed),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
