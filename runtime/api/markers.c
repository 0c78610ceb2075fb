/* Markers and barriers. What they mean for a queue's order is in command.c. */
#include "runtime/api/command.h"

static cl_int enqueue_point(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event)
{
    struct request request = {queue, type, CL_FALSE, wait_count, wait_list, event};
    cl_int status = request_check(&request);
    return status == CL_SUCCESS ? command_enqueue_empty(&request, NULL) : status;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_point(command_queue, CL_COMMAND_MARKER, num_events_in_wait_list, event_wait_list,
                         event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_point(command_queue, CL_COMMAND_BARRIER, num_events_in_wait_list,
                         event_wait_list, event);
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    if (object_is(command_queue, &queue_type) && !event)
        return CL_INVALID_VALUE;
    return enqueue_point(command_queue, CL_COMMAND_MARKER, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    return enqueue_point(command_queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    if (object_is(command_queue, &queue_type) && (num_events == 0 || !event_list))
        return CL_INVALID_VALUE;
    cl_int status = enqueue_point(command_queue, CL_COMMAND_BARRIER, num_events, event_list, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
