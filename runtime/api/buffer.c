/* Buffers and sub-buffers, and the commands that read, write, copy and fill them. */
#include "runtime/api/device_limits.h"
#include "runtime/api/svm.h"
#include "runtime/api/transfer.h"

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    cl_int status = memory_check_creation(context, properties, flags, host_ptr);
    if (status != CL_SUCCESS)
        return refused(status, errcode_ret);
    size_t shared_room = flags & CL_MEM_USE_HOST_PTR ? svm_room_at(context, host_ptr) : 0;
    if (size == 0 || size > (shared_room ? shared_room : max_allocation_bytes()))
        return refused(CL_INVALID_BUFFER_SIZE, errcode_ret);

    cl_mem buffer = memory_create(context, flags, size, host_ptr, errcode_ret);
    if (!buffer)
        return NULL;
    buffer->has_properties = properties;
    if (flags & CL_MEM_COPY_HOST_PTR) {
        struct transfer contents = {
            place_in_buffer(buffer, 0), place_in_host(host_ptr), {size, 1, 1}, 0};
        transfer_run(&contents, context);
    }
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    const cl_buffer_region *region = buffer_create_info;
    if (!object_is(buffer, &memory_type) || !memory_is_buffer(buffer) || buffer->parent)
        return refused(CL_INVALID_MEM_OBJECT, errcode_ret);
    if (buffer_create_type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
        !memory_contains(buffer, region->origin, region->size))
        return refused(CL_INVALID_VALUE, errcode_ret);
    if (region->size == 0)
        return refused(CL_INVALID_BUFFER_SIZE, errcode_ret);
    if (region->origin % KERNEL_ALIGNMENT)
        return refused(CL_MISALIGNED_SUB_BUFFER_OFFSET, errcode_ret);
    return memory_create_view(buffer, flags, region->origin, region->size, errcode_ret);
}

/* `host_access` is CL_MAP_READ or CL_MAP_WRITE. */
static cl_int enqueue_host_copy(const struct request *request, cl_map_flags host_access,
                                cl_mem buffer, size_t offset, size_t size, const void *host)
{
    cl_int status = memory_check_request(request, buffer, MEMORY_BUFFER, host_access);
    if (status != CL_SUCCESS)
        return status;
    if (!host || !memory_contains(buffer, offset, size))
        return CL_INVALID_VALUE;
    struct transfer transfer = transfer_with_host(host_access, place_in_buffer(buffer, offset),
                                                  place_in_host(host), (size_t[]){size, 1, 1});
    return transfer_enqueue(&transfer, request);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_host_copy(REQUEST(CL_COMMAND_READ_BUFFER, blocking_read), CL_MAP_READ, buffer,
                             offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    return enqueue_host_copy(REQUEST(CL_COMMAND_WRITE_BUFFER, blocking_write), CL_MAP_WRITE, buffer,
                             offset, size, ptr);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    const struct request *request = REQUEST(CL_COMMAND_COPY_BUFFER, CL_FALSE);
    cl_int status =
        memory_check_copy(request, src_buffer, MEMORY_BUFFER, dst_buffer, MEMORY_BUFFER);
    if (status != CL_SUCCESS)
        return status;
    if (!memory_contains(src_buffer, src_offset, size) ||
        !memory_contains(dst_buffer, dst_offset, size))
        return CL_INVALID_VALUE;
    struct transfer transfer = {.destination = place_in_buffer(dst_buffer, dst_offset),
                                .source = place_in_buffer(src_buffer, src_offset),
                                .extent = {size, 1, 1}};
    return transfer_enqueue_copy(&transfer, request);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    const struct request *request = REQUEST(CL_COMMAND_FILL_BUFFER, CL_FALSE);
    cl_int status = memory_check_request(request, buffer, MEMORY_BUFFER, 0);
    if (status != CL_SUCCESS)
        return status;
    if (!pattern_is_valid(pattern, pattern_size) || (offset | size) % pattern_size ||
        !memory_contains(buffer, offset, size))
        return CL_INVALID_VALUE;
    struct transfer transfer = {
        place_in_buffer(buffer, offset), place_in_host(pattern), {size, 1, 1}, pattern_size};
    return transfer_enqueue(&transfer, request);
}

/* One side of a rectangular transfer, as the program gives it. */
struct rectangle {
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

/* Saturates, so that a sum which overflows lies past the end of any buffer. */
static size_t add_product(size_t sum, size_t a, size_t b)
{
    size_t product;
    if (__builtin_mul_overflow(a, b, &product) || __builtin_add_overflow(sum, product, &sum))
        return SIZE_MAX;
    return sum;
}

/* Moves `place` from the start of its memory to the rectangle, if that is well formed and inside.
 */
static bool place_rectangle(struct place *place, struct rectangle rectangle, const size_t *region)
{
    const size_t *origin = rectangle.origin;
    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return false;
    size_t row = rectangle.row_pitch ? rectangle.row_pitch : region[0];
    size_t least_slice = add_product(0, region[1], row);
    size_t slice = rectangle.slice_pitch ? rectangle.slice_pitch : least_slice;
    if (row < region[0] || slice < least_slice)
        return false;

    size_t begin = add_product(add_product(origin[0], origin[1], row), origin[2], slice);
    size_t end = add_product(add_product(begin, region[2] - 1, slice), region[1] - 1, row);
    end = add_product(end, region[0], 1);
    if (end > (place->memory ? place->memory->size : PTRDIFF_MAX))
        return false;
    *place = (struct place){place->start + begin, row, slice, place->memory};
    return true;
}

static cl_int enqueue_host_rectangle(const struct request *request, cl_map_flags host_access,
                                     cl_mem buffer, struct rectangle in_buffer, const void *host,
                                     struct rectangle in_host, const size_t *region)
{
    cl_int status = memory_check_request(request, buffer, MEMORY_BUFFER, host_access);
    if (status != CL_SUCCESS)
        return status;
    struct place device_side = place_in_buffer(buffer, 0), host_side = place_in_host(host);
    if (!host || !place_rectangle(&device_side, in_buffer, region) ||
        !place_rectangle(&host_side, in_host, region))
        return CL_INVALID_VALUE;
    struct transfer transfer = transfer_with_host(host_access, device_side, host_side, region);
    return transfer_enqueue(&transfer, request);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    struct rectangle in_buffer = {buffer_origin, buffer_row_pitch, buffer_slice_pitch};
    struct rectangle in_host = {host_origin, host_row_pitch, host_slice_pitch};
    return enqueue_host_rectangle(REQUEST(CL_COMMAND_READ_BUFFER_RECT, blocking_read), CL_MAP_READ,
                                  buffer, in_buffer, ptr, in_host, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    struct rectangle in_buffer = {buffer_origin, buffer_row_pitch, buffer_slice_pitch};
    struct rectangle in_host = {host_origin, host_row_pitch, host_slice_pitch};
    return enqueue_host_rectangle(REQUEST(CL_COMMAND_WRITE_BUFFER_RECT, blocking_write),
                                  CL_MAP_WRITE, buffer, in_buffer, ptr, in_host, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    const struct request *request = REQUEST(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE);
    cl_int status =
        memory_check_copy(request, src_buffer, MEMORY_BUFFER, dst_buffer, MEMORY_BUFFER);
    if (status != CL_SUCCESS)
        return status;
    struct place to = place_in_buffer(dst_buffer, 0), from = place_in_buffer(src_buffer, 0);
    if (!place_rectangle(&to, (struct rectangle){dst_origin, dst_row_pitch, dst_slice_pitch},
                         region) ||
        !place_rectangle(&from, (struct rectangle){src_origin, src_row_pitch, src_slice_pitch},
                         region))
        return CL_INVALID_VALUE;
    if (src_buffer == dst_buffer && to.row_pitch != from.row_pitch &&
        to.slice_pitch != from.slice_pitch)
        return CL_INVALID_VALUE;
    struct transfer transfer = {to, from, {region[0], region[1], region[2]}, 0};
    return transfer_enqueue_copy(&transfer, request);
}
