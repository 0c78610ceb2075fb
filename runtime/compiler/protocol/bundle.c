#include "runtime/compiler/protocol/bundle.h"

#include "support/macros.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char bundle_magic[8] = "clscope";
static const uint64_t max_bundle_bytes = UINT64_C(1) << 32;

struct bundle_header {
    char magic[8];
    uint64_t size;        /* with this header */
    struct digest digest; /* of all that follows */
};

struct record_header {
    uint64_t tag;
    uint64_t size;
};

struct digest digest_of(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (struct digest){hash.low64, hash.high64};
}

static size_t padded(size_t size)
{
    return round_up(size + 1, 8);
}

void bundle_add(struct bundle *bundle, uint32_t tag, const void *data, size_t size)
{
    size_t start = max_u64(bundle->size, sizeof(struct bundle_header));
    size_t end = start + sizeof(struct record_header) + padded(size);
    if (end > bundle->capacity) {
        size_t capacity = end + end / 2;
        char *grown = end <= max_bundle_bytes ? realloc(bundle->data, capacity) : NULL;
        if (!grown) {
            bundle->failed = true;
            return;
        }
        bundle->data = grown;
        bundle->capacity = capacity;
    }
    struct record_header header = {tag, size};
    memcpy(bundle->data + start, &header, sizeof header);
    memset(bundle->data + end - 8, 0, 8);
    if (size)
        memcpy(bundle->data + start + sizeof header, data, size);
    bundle->size = end;
}

void bundle_add_text(struct bundle *bundle, uint32_t tag, const char *text)
{
    bundle_add(bundle, tag, text, strlen(text));
}

void bundle_add_number(struct bundle *bundle, uint32_t tag, uint64_t number)
{
    bundle_add(bundle, tag, &number, sizeof number);
}

void bundle_copy(struct bundle *bundle, const struct bundle *from, uint32_t tag)
{
    for (struct record record = {0}; bundle_next(from, tag, &record);)
        bundle_add(bundle, tag, record.data, record.size);
}

static struct digest records_digest(const struct bundle *bundle)
{
    return digest_of(bundle->data + sizeof(struct bundle_header),
                     bundle->size - sizeof(struct bundle_header));
}

bool bundle_seal(struct bundle *bundle)
{
    if (bundle->failed || !bundle->data)
        return false;
    struct bundle_header header = {.size = bundle->size, .digest = records_digest(bundle)};
    memcpy(header.magic, bundle_magic, sizeof bundle_magic);
    memcpy(bundle->data, &header, sizeof header);
    return true;
}

void bundle_free(struct bundle *bundle)
{
    free(bundle->data);
    *bundle = (struct bundle){0};
}

static bool header_is_plausible(const struct bundle_header *header)
{
    return memcmp(header->magic, bundle_magic, sizeof bundle_magic) == 0 &&
           header->size >= sizeof *header && header->size <= max_bundle_bytes;
}

static bool read_exactly(int descriptor, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(descriptor, (char *)data + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool bundle_read(int descriptor, struct bundle *bundle)
{
    *bundle = (struct bundle){0};
    struct bundle_header header;
    if (!read_exactly(descriptor, &header, sizeof header) || !header_is_plausible(&header))
        return false;
    bundle->data = malloc(header.size);
    if (!bundle->data)
        return false;
    bundle->size = bundle->capacity = header.size;
    memcpy(bundle->data, &header, sizeof header);
    if (read_exactly(descriptor, bundle->data + sizeof header, header.size - sizeof header) &&
        bundle_check(bundle))
        return true;
    bundle_free(bundle);
    return false;
}

/* Steps over the record at `position`. Fails at the end, and on one that is not whole. */
static bool take_record(const struct bundle *bundle, size_t *position, uint64_t *tag,
                        struct record *record)
{
    struct record_header header;
    if (bundle->size - *position < sizeof header)
        return false;
    memcpy(&header, bundle->data + *position, sizeof header);
    size_t start = *position + sizeof header;
    if (header.size >= bundle->size || padded(header.size) > bundle->size - start ||
        bundle->data[start + header.size] != '\0')
        return false;
    *tag = header.tag;
    *record = (struct record){bundle->data + start, header.size};
    *position = start + padded(header.size);
    return true;
}

bool bundle_check(const struct bundle *bundle)
{
    struct bundle_header header;
    if (bundle->size < sizeof header)
        return false;
    memcpy(&header, bundle->data, sizeof header);
    if (!header_is_plausible(&header) || header.size != bundle->size ||
        !digest_equal(header.digest, records_digest(bundle)))
        return false;
    size_t position = sizeof header;
    uint64_t tag;
    struct record record;
    while (take_record(bundle, &position, &tag, &record))
        continue;
    return position == bundle->size;
}

struct digest bundle_digest(const struct bundle *bundle)
{
    struct bundle_header header;
    memcpy(&header, bundle->data, sizeof header);
    return header.digest;
}

bool bundle_next(const struct bundle *bundle, uint32_t tag, struct record *record)
{
    size_t position = record->data ? (size_t)(record->data - bundle->data) + padded(record->size)
                                   : sizeof(struct bundle_header);
    for (uint64_t found; take_record(bundle, &position, &found, record);)
        if (found == tag)
            return true;
    *record = (struct record){0};
    return false;
}

struct record bundle_find(const struct bundle *bundle, uint32_t tag)
{
    struct record record = {0};
    bundle_next(bundle, tag, &record);
    return record;
}

uint64_t bundle_number(const struct bundle *bundle, uint32_t tag)
{
    struct record record = bundle_find(bundle, tag);
    uint64_t number = 0;
    if (record.size == sizeof number)
        memcpy(&number, record.data, sizeof number);
    return number;
}
