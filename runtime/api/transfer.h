/* Copies and fills. Every read, write, copy and fill of a buffer or an image becomes one. */
#pragma once

#include "runtime/api/bytes.h"
#include "runtime/api/memory.h"

/* Where a box of bytes begins, and how its rows and slices lie. */
struct place {
    char *start;
    size_t row_pitch, slice_pitch;
    cl_mem memory; /* NULL in the host's memory */
};

struct transfer {
    struct place destination;
    struct place source;  /* for a fill, `start` is the pattern */
    size_t extent[3];     /* bytes in a row, rows, slices */
    size_t pattern_bytes; /* a power of two that divides a row; 0 for a copy */
};

static inline struct place place_in_host(const void *start)
{
    return (struct place){.start = (char *)start};
}

static inline struct place place_in_buffer(cl_mem buffer, size_t offset)
{
    return (struct place){.start = buffer->data + offset, .memory = buffer};
}

static inline bool pattern_is_valid(const void *pattern, size_t bytes)
{
    return pattern && bytes && bytes <= MAX_PATTERN_BYTES && at_most_one_bit(bytes);
}

/* A read by the host (CL_MAP_READ) or a write (CL_MAP_WRITE). */
static inline struct transfer transfer_with_host(cl_map_flags host_access, struct place device,
                                                 struct place host, const size_t extent[3])
{
    bool reads = host_access == CL_MAP_READ;
    return (struct transfer){
        reads ? host : device, reads ? device : host, {extent[0], extent[1], extent[2]}, 0};
}

/* Does it now, outside any queue, with the help of the context's first device. */
void transfer_run(const struct transfer *transfer, cl_context context);

/* Takes a checked request. The pattern is copied. */
cl_int transfer_enqueue(const struct transfer *transfer, const struct request *request);

/* The same, but for a copy that would write a byte which it also reads: CL_MEM_COPY_OVERLAP. */
cl_int transfer_enqueue_copy(const struct transfer *transfer, const struct request *request);
