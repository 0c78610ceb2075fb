#include "viewer-export/model/spool.h"

#include "support/files.h"

#include <unistd.h>
#include <xxhash.h>

enum { MEMORY_BUDGET = 16 << 20 };

struct spool {
    GHashTable *blobs; /* by hash */
    size_t in_memory;
    int file; /* or -1 */
};

static void blob_free(void *pointer)
{
    struct blob *blob = pointer;
    g_free(blob->contents);
    g_free(blob);
}

struct spool *spool_new(void)
{
    struct spool *spool = g_new0(struct spool, 1);
    spool->blobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, blob_free);
    spool->file = -1;
    return spool;
}

void spool_free(struct spool *spool)
{
    if (spool->file >= 0)
        close(spool->file);
    g_hash_table_unref(spool->blobs);
    g_free(spool);
}

static bool write_out(struct spool *spool, struct blob *blob, const void *data)
{
    if (spool->file < 0) {
        g_autofree char *path = NULL;
        spool->file = g_file_open_tmp(NULL, &path, NULL);
        if (spool->file < 0)
            return false;
        unlink(path);
    }
    off_t end = lseek(spool->file, 0, SEEK_END);
    blob->offset = (uint64_t)end;
    return end >= 0 && write_all(spool->file, data, blob->size);
}

const struct blob *spool_add(struct spool *spool, const void *data, size_t size)
{
    uint64_t hash = XXH3_64bits(data, size);
    struct blob *blob = g_hash_table_lookup(spool->blobs, &hash);
    if (blob)
        return blob;
    blob = g_new(struct blob, 1);
    *blob = (struct blob){.hash = hash, .size = size, .spool = spool};
    if (spool->in_memory + size <= MEMORY_BUDGET || !write_out(spool, blob, data)) {
        blob->contents = g_memdup2(data, size);
        spool->in_memory += size;
    }
    g_hash_table_insert(spool->blobs, &blob->hash, blob);
    return blob;
}

char *blob_read(const struct blob *blob)
{
    char *contents = g_malloc0(blob->size + 1);
    if (blob->contents)
        memcpy(contents, blob->contents, blob->size);
    else if (blob->size > 0 &&
             pread(blob->spool->file, contents, blob->size, (off_t)blob->offset) < 0)
        contents[0] = 0;
    return contents;
}
