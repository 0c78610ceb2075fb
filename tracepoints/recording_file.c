#include "tracepoints/recording_file.h"

#include "support/files.h"
#include "support/message.h"
#include "tracepoints/clock.h"
#include "tracepoints/events.h"
#include "tracepoints/recording_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIELD_DECLARATION(type, name) " " #name ":" #type
#define EVENT_DECLARATION(provider, name) #name FIELDS_##name(FIELD_DECLARATION) "\n"
static const char schema[] = EVENTS(EVENT_DECLARATION);

enum { RETRY_NS = 50 * 1000 * 1000 };

/* The file is opened anew for each chunk. A descriptor that stayed open would show to the program,
 * which might close it and get its number for a file of its own. */
static char path[PATH_MAX];
static struct file_header *header;

/* Keeps chunks back to back. Nothing else is locked while it is held. */
static pthread_mutex_t growth_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t failed_at; /* 0 unless the last attempt failed */
static bool complained;
static void (*on_resuming)(void);

/* Writing, unlike ftruncate, reserves disk space: a full disk is an error here and not a SIGBUS
 * later. It also makes the pages far cheaper to map. */
static bool write_zeros(int descriptor, size_t bytes)
{
    static char zeros[256 * 1024];
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        if (!write_all(descriptor, zeros, min_u64(bytes - done, sizeof zeros)))
            return false;
    return true;
}

static void *map_range(int descriptor, uint64_t offset, size_t bytes)
{
    size_t lead = offset % (size_t)getpagesize();
    char *mapping = mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                         (off_t)(offset - lead));
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, lead + bytes, MADV_POPULATE_WRITE);
    return mapping + lead;
}

/* A pid that has called exec, or has come round again, gets the next number. */
static int create_unique(const char *directory, const char *host)
{
    for (int number = 1;; number++) {
        if (snprintf(path, sizeof path, "%s/%.*s-%d-%d" RECORDING_SUFFIX, directory,
                     (int)strcspn(host, "/"), host, getpid(), number) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

bool recording_file_create(const char *directory, const char *host)
{
    int descriptor = create_unique(directory, host);
    if (descriptor < 0)
        return false;

    struct file_header first = {
        .version = RECORDING_VERSION,
        .pid = (uint32_t)getpid(),
        .schema_bytes = sizeof schema,
        .schema_hash = XXH3_64bits(schema, sizeof schema),
        .file_bytes = round_up(sizeof first + sizeof schema, CHUNK_ALIGNMENT),
    };
    memcpy(first.magic, RECORDING_MAGIC, sizeof first.magic);
    if (write_all(descriptor, &first, sizeof first) &&
        write_all(descriptor, schema, sizeof schema) &&
        write_zeros(descriptor, first.file_bytes - sizeof first - sizeof schema))
        header = map_range(descriptor, 0, sizeof first);

    int error = errno;
    close(descriptor);
    errno = error;
    return header;
}

void recording_file_on_resuming(void (*resumed)(void))
{
    on_resuming = resumed;
}

static struct chunk_header *append_chunk(size_t bytes, uint64_t stamp)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    uint64_t offset = header->file_bytes;
    struct chunk_header *chunk = NULL;
    if (lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 && write_zeros(descriptor, bytes))
        chunk = map_range(descriptor, offset, bytes);
    int error = errno;
    if (chunk) {
        *chunk = (struct chunk_header){.bytes = (uint32_t)bytes, .stamp = stamp};
        memcpy(chunk->magic, CHUNK_MAGIC, sizeof chunk->magic);
        header->file_bytes = offset + bytes;
    } else if (ftruncate(descriptor, (off_t)offset) != 0) {
        error = errno;
    }
    close(descriptor);
    errno = error;
    return chunk;
}

struct chunk_header *recording_file_add_chunk(size_t bytes, uint64_t stamp)
{
    if (!header)
        return NULL;
    struct chunk_header *chunk = NULL;
    pthread_mutex_lock(&growth_lock);
    if (!failed_at || stamp > failed_at + RETRY_NS) {
        chunk = append_chunk(bytes, stamp);
        if (!chunk && !complained)
            message("events are being lost: cannot add to %s: %s", path, strerror(errno));
        if (chunk && failed_at && on_resuming)
            on_resuming();
        complained |= !chunk;
        failed_at = chunk ? 0 : stamp;
    }
    pthread_mutex_unlock(&growth_lock);
    return chunk;
}

void recording_file_drop_chunk(struct chunk_header *chunk)
{
    size_t lead = (uintptr_t)chunk % (size_t)getpagesize();
    munmap((char *)chunk - lead, lead + chunk->bytes);
}

void recording_file_count_loss(void)
{
    if (header)
        atomic_fetch_add_explicit(&header->lost_events, 1, memory_order_relaxed);
}

void recording_file_end(uint64_t ended)
{
    if (header)
        header->ended = ended;
}

void recording_file_after_fork(void)
{
    if (header)
        munmap(header, sizeof *header);
    header = NULL;
    failed_at = 0;
    complained = false;
    pthread_mutex_init(&growth_lock, NULL);
}
