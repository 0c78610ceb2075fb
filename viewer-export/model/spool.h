/* Keeps sources and compiled code in a temporary file, once each, so that a run with many programs
 * takes no more memory to read than a run with one. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct spool;

struct blob {
    uint64_t hash;
    size_t size;
    struct spool *spool;
    uint64_t offset;
    char *contents; /* while the blobs are few, or when the file cannot take them */
};

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* The spool owns the result. Equal contents give the same blob. */
const struct blob *spool_add(struct spool *spool, const void *data, size_t size);

/* The contents with a NUL after them, which the caller frees. */
char *blob_read(const struct blob *blob);
