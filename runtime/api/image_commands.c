/* The commands that read, write, copy and fill images. */
#include "runtime/api/image.h"
#include "runtime/api/image_format.h"

/* Sets one side of a transfer, and its extent. */
static bool set_image_side(struct transfer *transfer, struct place *side, cl_mem image,
                           const size_t *origin, const size_t *region)
{
    if (!image_place(image, origin, region, side))
        return false;
    transfer->extent[0] = region[0] * image->image.pixel_bytes;
    transfer->extent[1] = region[1];
    transfer->extent[2] = region[2];
    return true;
}

/* Sets the other side to pixels that lie in a buffer with no gaps. */
static bool set_buffer_side(const struct transfer *transfer, struct place *side, cl_mem buffer,
                            size_t offset)
{
    const size_t *extent = transfer->extent;
    if (!memory_contains(buffer, offset, extent[0] * extent[1] * extent[2]))
        return false;
    *side = (struct place){buffer->data + offset, extent[0], extent[0] * extent[1], buffer};
    return true;
}

static cl_int enqueue_host_copy(const struct request *request, cl_map_flags host_access,
                                cl_mem image, const size_t *origin, const size_t *region,
                                size_t row_pitch, size_t slice_pitch, const void *host)
{
    cl_int status = memory_check_request(request, image, MEMORY_IMAGE, host_access);
    if (status != CL_SUCCESS)
        return status;
    struct transfer transfer;
    struct place device_side, host_side;
    if (!host || !set_image_side(&transfer, &device_side, image, origin, region) ||
        !image_place_in_host(image->type, transfer.extent, host, row_pitch, slice_pitch,
                             &host_side))
        return CL_INVALID_VALUE;
    transfer = transfer_with_host(host_access, device_side, host_side, transfer.extent);
    return transfer_enqueue(&transfer, request);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_host_copy(REQUEST(CL_COMMAND_READ_IMAGE, blocking_read), CL_MAP_READ, image,
                             origin, region, row_pitch, slice_pitch, ptr);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    return enqueue_host_copy(REQUEST(CL_COMMAND_WRITE_IMAGE, blocking_write), CL_MAP_WRITE, image,
                             origin, region, input_row_pitch, input_slice_pitch, ptr);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    const struct request *request = REQUEST(CL_COMMAND_FILL_IMAGE, CL_FALSE);
    cl_int status = memory_check_request(request, image, MEMORY_IMAGE, 0);
    if (status != CL_SUCCESS)
        return status;
    char pixel[MAX_PIXEL_BYTES];
    struct transfer transfer = {.source = {.start = pixel},
                                .pattern_bytes = image->image.pixel_bytes};
    if (!fill_color || !set_image_side(&transfer, &transfer.destination, image, origin, region))
        return CL_INVALID_VALUE;
    image_format_encode(image_format_of(image), fill_color, pixel);
    return transfer_enqueue(&transfer, request);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    const struct request *request = REQUEST(CL_COMMAND_COPY_IMAGE, CL_FALSE);
    cl_int status = memory_check_copy(request, src_image, MEMORY_IMAGE, dst_image, MEMORY_IMAGE);
    if (status != CL_SUCCESS)
        return status;
    if (src_image->image.channel_order != dst_image->image.channel_order ||
        src_image->image.channel_type != dst_image->image.channel_type)
        return CL_IMAGE_FORMAT_MISMATCH;
    struct transfer transfer = {0};
    if (!set_image_side(&transfer, &transfer.source, src_image, src_origin, region) ||
        !set_image_side(&transfer, &transfer.destination, dst_image, dst_origin, region))
        return CL_INVALID_VALUE;
    return transfer_enqueue_copy(&transfer, request);
}

/* `reads_image` gives the direction. */
static cl_int enqueue_buffer_copy(const struct request *request, bool reads_image, cl_mem image,
                                  const size_t *origin, const size_t *region, cl_mem buffer,
                                  size_t offset)
{
    cl_int status = memory_check_copy(request, image, MEMORY_IMAGE, buffer, MEMORY_BUFFER);
    if (status != CL_SUCCESS)
        return status;
    if (image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    struct transfer transfer = {0};
    struct place *from = &transfer.source, *to = &transfer.destination;
    if (!set_image_side(&transfer, reads_image ? from : to, image, origin, region) ||
        !set_buffer_side(&transfer, reads_image ? to : from, buffer, offset))
        return CL_INVALID_VALUE;
    return transfer_enqueue(&transfer, request);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_buffer_copy(REQUEST(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE), true, src_image,
                               src_origin, region, dst_buffer, dst_offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_buffer_copy(REQUEST(CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE), false, dst_image,
                               dst_origin, region, src_buffer, src_offset);
}
