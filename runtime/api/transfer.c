#include "runtime/api/transfer.h"

#include <string.h>

enum {
    /* A multiple of every pattern's size, so that each part of a fill begins with a whole one. */
    PART_BYTES = 128 * 1024,
    /* The most that a call moves with its queue locked. */
    DIRECT_BYTES = 64 * 1024,
    LEAST_SHARED_BYTES = 1 << 20, /* of the contents that a new object is given */
    LEAST_CACHE_BYTES = 4 << 20,  /* for a system that does not tell */
};

struct transfer_payload {
    struct transfer transfer;
    char pattern[];
};

static size_t transfer_bytes(const struct transfer *transfer)
{
    return transfer->extent[0] * transfer->extent[1] * transfer->extent[2];
}

/* Rows are numbered through all the slices. */
static char *row_start(const struct place *place, const size_t extent[3], size_t row)
{
    if (row == 0) /* the only row of most transfers, which need not pay for a division */
        return place->start;
    return place->start + row / extent[1] * place->slice_pitch + row % extent[1] * place->row_pitch;
}

/* The rows of each side rise in address and never overlap each other, so one pass through both
 * finds any pair that does. */
static bool transfer_overlaps(const struct transfer *transfer)
{
    const size_t *extent = transfer->extent;
    size_t rows = extent[1] * extent[2];
    const struct place *to = &transfer->destination, *from = &transfer->source;
    if (row_start(to, extent, rows - 1) + extent[0] <= from->start ||
        row_start(from, extent, rows - 1) + extent[0] <= to->start)
        return false;
    for (size_t to_row = 0, from_row = 0; to_row < rows && from_row < rows;) {
        const char *written = row_start(to, extent, to_row);
        const char *read = row_start(from, extent, from_row);
        if (written + extent[0] <= read)
            to_row++;
        else if (read + extent[0] <= written)
            from_row++;
        else
            return true;
    }
    return false;
}

static void run_span(const struct transfer *transfer, size_t row, size_t offset, size_t size,
                     bool streams)
{
    char *to = row_start(&transfer->destination, transfer->extent, row) + offset;
    const char *from = row_start(&transfer->source, transfer->extent, row);
    if (transfer->pattern_bytes)
        bytes_fill(to, size, from, transfer->pattern_bytes, streams);
    else
        bytes_copy(to, from + offset, size, streams);
}

/* Runs the bytes from `begin` to `end`, counted as if the box had no gaps. */
static void run_range(const struct transfer *transfer, size_t begin, size_t end, bool streams)
{
    size_t row_bytes = transfer->extent[0];
    size_t row = begin ? begin / row_bytes : 0;
    for (size_t offset = begin - row * row_bytes; begin < end; row++, offset = 0) {
        size_t size = min_u64(row_bytes - offset, end - begin);
        run_span(transfer, row, offset, size, streams);
        begin += size;
    }
}

static void run_parts(const struct transfer *transfer, uint64_t first_part, uint64_t parts)
{
    size_t bytes = transfer_bytes(transfer);
    size_t touched = transfer->pattern_bytes ? bytes : 2 * bytes;
    bool streams = touched > max_u64(processor_describe()->cache_bytes, LEAST_CACHE_BYTES);
    run_range(transfer, first_part * PART_BYTES, min_u64((first_part + parts) * PART_BYTES, bytes),
              streams);
}

static void job_set_transfer(struct job *job, size_t bytes,
                             void (*run)(struct job *job, uint64_t first_part, uint64_t parts))
{
    job->kind = JOB_MEMORY;
    job->memory.run = run;
    job->memory.parts = divide_up(bytes, PART_BYTES);
    job->memory.bytes = bytes;
}

/* Makes one long row of rows, and then of slices, that have no gaps between them. */
static void join_rows(struct transfer *transfer)
{
    size_t *extent = transfer->extent;
    const struct place *to = &transfer->destination;
    const struct place *from = transfer->pattern_bytes ? to : &transfer->source;
    if (to->row_pitch == extent[0] && from->row_pitch == extent[0]) {
        extent[0] *= extent[1];
        extent[1] = 1;
    }
    if (extent[1] == 1 && to->slice_pitch == extent[0] && from->slice_pitch == extent[0]) {
        extent[0] *= extent[2];
        extent[2] = 1;
    }
}

struct lone_transfer {
    struct job job;
    struct transfer transfer;
    const struct driver *driver;
    cl_int status;
    atomic_int busy;
};

static void run_lone_parts(struct job *job, uint64_t first_part, uint64_t parts)
{
    run_parts(&CONTAINER_OF(job, struct lone_transfer, job)->transfer, first_part, parts);
}

static void lone_transfer_finished(struct job *job, cl_int status)
{
    struct lone_transfer *lone = CONTAINER_OF(job, struct lone_transfer, job);
    const struct driver *driver = lone->driver;
    lone->status = status;
    lone->busy = 0; /* after which only its address may be used */
    driver->wake(&lone->busy);
}

void transfer_run(const struct transfer *transfer, cl_context context)
{
    size_t bytes = transfer_bytes(transfer);
    if (bytes >= LEAST_SHARED_BYTES) {
        struct lone_transfer lone = {.job.finished = lone_transfer_finished,
                                     .transfer = *transfer,
                                     .driver = context->devices.items[0]->driver,
                                     .busy = 1};
        join_rows(&lone.transfer);
        job_set_transfer(&lone.job, bytes, run_lone_parts);
        lone.driver->submit(&lone.job, true);
        lone.driver->wait(&lone.busy, 0);
        if (lone.status == CL_SUCCESS)
            return;
    }
    run_range(transfer, 0, bytes, false);
}

static void run_command_parts(struct job *job, uint64_t first_part, uint64_t parts)
{
    const struct transfer_payload *payload = CONTAINER_OF(job, struct command, job)->payload;
    run_parts(&payload->transfer, first_part, parts);
}

cl_int transfer_enqueue(const struct transfer *transfer, const struct request *request)
{
    size_t bytes = transfer_bytes(transfer);
    if (bytes == 0)
        return command_enqueue_empty(request, NULL);
    if (bytes <= DIRECT_BYTES && request_needs_no_command(request) &&
        queue_lock_if_idle(request->queue)) {
        run_range(transfer, 0, bytes, false);
        pthread_mutex_unlock(&request->queue->lock);
        return CL_SUCCESS;
    }
    struct command *command =
        command_create(request, 2, sizeof(struct transfer_payload) + transfer->pattern_bytes);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;

    struct transfer_payload *payload = command->payload;
    payload->transfer = *transfer;
    join_rows(&payload->transfer);
    if (transfer->pattern_bytes)
        payload->transfer.source.start =
            memcpy(payload->pattern, transfer->source.start, transfer->pattern_bytes);
    command_hold(command, transfer->destination.memory);
    command_hold(command, transfer->source.memory);

    command->has_job = true;
    job_set_transfer(&command->job, bytes, run_command_parts);
    return command_enqueue(command, request);
}

cl_int transfer_enqueue_copy(const struct transfer *transfer, const struct request *request)
{
    return transfer_overlaps(transfer) ? CL_MEM_COPY_OVERLAP : transfer_enqueue(transfer, request);
}
