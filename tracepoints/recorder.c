#include "tracepoints/recorder.h"

#include "tracepoints/injected.h"
#include "tracepoints/recording_file.h"

#include <unistd.h>

/* A thread's chunks double up to this size, so a quiet thread takes little room. */
enum { LARGEST_USUAL_CHUNK = 256 * 1024, MAX_SPARE_WRITERS = 64 };

/* The type, the stamp, and the zeros that the last number leaves behind it. */
enum { RECORD_OVERHEAD = 1 + 2 * MAX_NUMBER_BYTES };

_Static_assert(RECORD_FIRST_EVENT + EVENT_TYPE_COUNT <= 256, "a record's type is one byte");

struct writer {
    uint8_t *cursor;
    uint8_t *limit;
    uint64_t stamp;
    struct chunk_header *chunk;
};

static THREAD_LOCAL struct writer writer;

/* The unfilled chunks of threads that have ended, for new threads. The lock is a leaf. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static struct writer spare_writers[MAX_SPARE_WRITERS];
static size_t spare_count;

static pthread_key_t thread_end_key;
static bool has_thread_end_key;

void recorder_seal(void)
{
    if (!writer.chunk)
        return;
    uint64_t covered = (uint64_t)(writer.cursor - (uint8_t *)(writer.chunk + 1));
    *(volatile chunk_seal *)&writer.chunk->seal =
        (chunk_seal){covered, chunk_hash(writer.chunk, covered)};
}

static void end_thread(void *unused)
{
    (void)unused;
    if (!writer.chunk)
        return;
    recorder_seal();
    pthread_mutex_lock(&spare_lock);
    if (spare_count < MAX_SPARE_WRITERS)
        spare_writers[spare_count++] = writer;
    else
        recording_file_drop_chunk(writer.chunk);
    pthread_mutex_unlock(&spare_lock);
    writer = (struct writer){0};
}

static void start_thread(void)
{
    pthread_mutex_lock(&spare_lock);
    if (!has_thread_end_key)
        has_thread_end_key = pthread_key_create(&thread_end_key, end_thread) == 0;
    if (has_thread_end_key)
        pthread_setspecific(thread_end_key, &writer);
    if (spare_count)
        writer = spare_writers[--spare_count];
    pthread_mutex_unlock(&spare_lock);
}

static inline bool has_room(size_t bytes)
{
    return (uintptr_t)writer.limit - (uintptr_t)writer.cursor >= bytes;
}

static bool replace_chunk(size_t needed, uint64_t stamp)
{
    size_t usual = writer.chunk ? min_u64(2 * (size_t)writer.chunk->bytes, LARGEST_USUAL_CHUNK) : 0;
    size_t bytes = round_up(max_u64(usual, sizeof *writer.chunk + needed), CHUNK_ALIGNMENT);
    stamp = max_u64(stamp, writer.stamp);
    struct chunk_header *chunk =
        bytes <= MAX_CHUNK_BYTES ? recording_file_add_chunk(bytes, stamp) : NULL;
    if (!chunk)
        return false;
    recorder_seal();
    if (writer.chunk)
        recording_file_drop_chunk(writer.chunk);
    writer = (struct writer){(uint8_t *)(chunk + 1), (uint8_t *)chunk + bytes, stamp, chunk};
    return true;
}

/* A record exists from the moment that its first byte does, so that byte is stored last. */
static inline void commit(uint8_t type, uint8_t *end)
{
    __atomic_store_n(writer.cursor, type, __ATOMIC_RELEASE);
    writer.cursor = end;
}

static __attribute__((noinline, cold)) bool make_room(size_t bytes, uint64_t stamp)
{
    struct undisturbed program = undisturbed_begin();
    if (!writer.chunk)
        start_thread();
    bytes += RECORD_OVERHEAD;
    bool made = has_room(bytes) || replace_chunk(bytes, stamp);
    if (made) {
        commit(RECORD_THREAD, number_put(writer.cursor + 1, (uint64_t)gettid()));
    } else {
        recording_file_count_loss();
        /* A spare chunk still bears another thread's id. */
        writer.limit = writer.cursor;
    }
    undisturbed_end(program);
    return made;
}

static inline uint8_t *put_bytes(uint8_t *at, const void *data, size_t size)
{
    at = number_put(at, size);
    return size ? mempcpy(at, data, size) : at;
}

static inline uint8_t *put_words(uint8_t *at, struct words words)
{
    at = number_put(at, words.count);
    for (uint32_t i = 0; i < words.count; i++)
        at = number_put(at, words.items[i]);
    return at;
}

#define EXTRA_U8(value) 0
#define EXTRA_U16(value) 0
#define EXTRA_U32(value) 0
#define EXTRA_U64(value) 0
#define EXTRA_I32(value) 0
#define EXTRA_TIME(value) 0
#define EXTRA_TEXT(value) (strlen(value) + 1)
#define EXTRA_BYTES(value) (size_t)(value).size
#define EXTRA_WORDS(value) ((size_t)(value).count * MAX_NUMBER_BYTES)
#define ADD_MOST_BYTES(type, name) +MAX_NUMBER_BYTES + EXTRA_##type(event->name)

#define PUT_U8(value) number_put(at, value)
#define PUT_U16(value) number_put(at, value)
#define PUT_U32(value) number_put(at, value)
#define PUT_U64(value) number_put(at, value)
#define PUT_I32(value) number_put(at, zigzag_encode(value))
#define PUT_TIME(value) number_put(at, zigzag_encode((int64_t)(stamp - (value))))
#define PUT_TEXT(value) put_bytes(at, value, strlen(value) + 1)
#define PUT_BYTES(value) put_bytes(at, (value).data, (value).size)
#define PUT_WORDS(value) put_words(at, value)
#define PUT_FIELD(type, name) at = PUT_##type(event->name);

#define DEFINE_WRITER(provider, name)                                            \
    void recorder_write_##name(uint64_t stamp, const struct name##_event *event) \
    {                                                                            \
        size_t most_bytes = RECORD_OVERHEAD FIELDS_##name(ADD_MOST_BYTES);       \
        if (UNLIKELY(!has_room(most_bytes)) && !make_room(most_bytes, stamp))    \
            return;                                                              \
        stamp = max_u64(stamp, writer.stamp);                                    \
        uint8_t *at = number_put(writer.cursor + 1, stamp - writer.stamp);       \
        FIELDS_##name(PUT_FIELD);                                                \
        writer.stamp = stamp;                                                    \
        commit(RECORD_FIRST_EVENT + EVENT_##name, at);                           \
    }
EVENTS(DEFINE_WRITER)

void recorder_after_fork(void)
{
    pthread_mutex_init(&spare_lock, NULL);
    spare_count = 0;
    writer = (struct writer){0};
}
