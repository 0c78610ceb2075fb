#include "runtime/api/bytes.h"

#include "support/macros.h"

#include <string.h>

enum {
    BLOCK_BYTES = 2 * MAX_PATTERN_BYTES,
    LEAST_STREAMED_BYTES = 4096, /* in shorter runs the fence costs more than is saved */
};

#if defined(__x86_64__)
#include <emmintrin.h>

/* Writes whole blocks to an aligned destination, without first reading it into the cache. The
 * source moves on by `source_step` for each. */
static void stream_blocks(char *destination, const char *source, size_t source_step, size_t blocks)
{
    for (; blocks; blocks--, destination += BLOCK_BYTES, source += source_step) {
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK_BYTES / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)destination + i,
                             _mm_loadu_si128((const __m128i_u *)source + i));
    }
    _mm_sfence();
}
#else
/* Arm's cores notice a stream of whole lines by themselves. */
static void stream_blocks(char *destination, const char *source, size_t source_step, size_t blocks)
{
    for (; blocks; blocks--, destination += BLOCK_BYTES, source += source_step)
        memcpy(destination, source, BLOCK_BYTES);
}
#endif

static size_t bytes_before_line(const char *address)
{
    return -(uintptr_t)address % CACHE_LINE;
}

void bytes_copy(char *destination, const char *source, size_t size, bool streams)
{
    if (destination == source) /* a CL_MEM_USE_HOST_PTR buffer may be read into its own memory */
        return;
    if (streams && size >= LEAST_STREAMED_BYTES) {
        size_t head = bytes_before_line(destination), blocks = (size - head) / BLOCK_BYTES;
        size_t done = head + blocks * BLOCK_BYTES;
        memmove(destination, source, head);
        stream_blocks(destination + head, source + head, BLOCK_BYTES, blocks);
        memmove(destination + done, source + done, size - done);
    } else {
        memmove(destination, source, size);
    }
}

void bytes_fill(char *destination, size_t size, const char *pattern, size_t pattern_bytes,
                bool streams)
{
    streams &= size >= LEAST_STREAMED_BYTES;
    if (!streams && memcmp(pattern, pattern + 1, pattern_bytes - 1) == 0) {
        memset(destination, pattern[0], size);
        return;
    }
    /* Twice a block, so that one can begin at any byte of the pattern. */
    char repeated[2 * BLOCK_BYTES];
    memcpy(repeated, pattern, pattern_bytes);
    for (size_t filled = pattern_bytes; filled < min_u64(size, sizeof repeated); filled *= 2)
        memcpy(repeated + filled, repeated, filled);

    size_t head = min_u64(bytes_before_line(destination), size);
    size_t blocks = (size - head) / BLOCK_BYTES, done = head + blocks * BLOCK_BYTES;
    const char *block = repeated + head;
    memcpy(destination, repeated, head);
    if (streams)
        stream_blocks(destination + head, block, 0, blocks);
    else
        for (size_t at = head; at < done; at += BLOCK_BYTES)
            memcpy(destination + at, block, BLOCK_BYTES);
    memcpy(destination + done, block, size - done);
}
