#include "runtime/api/transfer.h"

#include <string.h>

enum {
    /* A multiple of every pattern's size, so that each part of a fill begins with a whole one. */
    PART_BYTES = 128 * 1024,
    FILL_BLOCK_BYTES = 2 * MAX_PATTERN_BYTES,
};

struct transfer_payload {
    struct transfer transfer;
    char pattern[MAX_PATTERN_BYTES];
};

static size_t transfer_bytes(const struct transfer *transfer)
{
    return transfer->extent[0] * transfer->extent[1] * transfer->extent[2];
}

/* Rows are numbered through all the slices. */
static char *row_start(const struct place *place, const size_t extent[3], size_t row)
{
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

static void fill_bytes(char *destination, size_t size, const char *pattern, size_t pattern_bytes)
{
    if (memcmp(pattern, pattern + 1, pattern_bytes - 1) == 0) {
        memset(destination, pattern[0], size);
        return;
    }
    char block[FILL_BLOCK_BYTES];
    memcpy(block, pattern, pattern_bytes);
    for (size_t filled = pattern_bytes; filled < sizeof block; filled *= 2)
        memcpy(block + filled, block, filled);
    for (; size >= sizeof block; destination += sizeof block, size -= sizeof block)
        memcpy(destination, block, sizeof block);
    memcpy(destination, block, size);
}

static void run_span(const struct transfer *transfer, char *to, const char *from, size_t offset,
                     size_t size)
{
    if (transfer->pattern_bytes)
        fill_bytes(to + offset, size, transfer->source.start, transfer->pattern_bytes);
    else if (to != from) /* a CL_MEM_USE_HOST_PTR buffer may be read into its own memory */
        memmove(to + offset, from + offset, size);
}

/* Runs the bytes from `begin` to `end`, counted as if the box had no gaps. */
static void run_range(const struct transfer *transfer, size_t begin, size_t end)
{
    const size_t *extent = transfer->extent;
    if (end <= extent[0]) {
        run_span(transfer, transfer->destination.start, transfer->source.start, begin, end - begin);
        return;
    }
    for (size_t row = begin / extent[0], offset = begin % extent[0]; begin < end; row++) {
        size_t size = min_u64(extent[0] - offset, end - begin);
        run_span(transfer, row_start(&transfer->destination, extent, row),
                 row_start(&transfer->source, extent, row), offset, size);
        begin += size;
        offset = 0;
    }
}

void transfer_run(const struct transfer *transfer)
{
    run_range(transfer, 0, transfer_bytes(transfer));
}

static void run_parts(struct job *job, uint64_t first_part, uint64_t parts)
{
    const struct transfer_payload *payload = CONTAINER_OF(job, struct command, job)->payload;
    run_range(&payload->transfer, first_part * PART_BYTES,
              min_u64((first_part + parts) * PART_BYTES, job->memory.bytes));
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

cl_int transfer_enqueue(const struct transfer *transfer, const struct request *request)
{
    size_t bytes = transfer_bytes(transfer);
    if (bytes == 0)
        return command_enqueue_empty(request, NULL);
    struct command *command = command_create(request, 2, sizeof(struct transfer_payload));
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
    command->job.kind = JOB_MEMORY;
    command->job.memory.run = run_parts;
    command->job.memory.parts = divide_up(bytes, PART_BYTES);
    command->job.memory.bytes = bytes;
    return command_enqueue(command, request);
}

cl_int transfer_enqueue_copy(const struct transfer *transfer, const struct request *request)
{
    return transfer_overlaps(transfer) ? CL_MEM_COPY_OVERLAP : transfer_enqueue(transfer, request);
}
