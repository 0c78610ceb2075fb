/* A checksummed list of tagged records: the one format of requests to clscope-cc, its replies,
 * cache entries and program binaries. The runtime uses it too, so it has no GLib. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct digest {
    uint64_t low, high;
};

struct digest digest_of(const void *data, size_t size);

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}

struct bundle {
    char *data;
    size_t size;
    size_t capacity;
    bool failed; /* memory ran out */
};

/* Its data is aligned to 8 bytes within the bundle, and followed by a NUL. */
struct record {
    const char *data;
    size_t size;
};

/* A bundle starts as all zeros. A failed allocation shows when it is sealed. */
void bundle_add(struct bundle *bundle, uint32_t tag, const void *data, size_t size);
void bundle_add_text(struct bundle *bundle, uint32_t tag, const char *text);
void bundle_add_number(struct bundle *bundle, uint32_t tag, uint64_t number);
/* Adds each record of `from` that has this tag. */
void bundle_copy(struct bundle *bundle, const struct bundle *from, uint32_t tag);
bool bundle_seal(struct bundle *bundle);
void bundle_free(struct bundle *bundle);

/* Reads a sealed bundle from a file or a pipe. Fails unless it is whole. */
bool bundle_read(int descriptor, struct bundle *bundle);

/* Whether it is sealed and whole. The functions below need that. */
bool bundle_check(const struct bundle *bundle);
struct digest bundle_digest(const struct bundle *bundle);

/* Moves `record`, which starts as all zeros, to the next one with this tag. */
bool bundle_next(const struct bundle *bundle, uint32_t tag, struct record *record);

/* The first record with this tag, or one with NULL data. */
struct record bundle_find(const struct bundle *bundle, uint32_t tag);

/* 0 when there is no such record. */
uint64_t bundle_number(const struct bundle *bundle, uint32_t tag);
