#include "runtime/build/compile.h"

#include "runtime/build/cache_folder.h"
#include "runtime/build/standby.h"
#include "support/macros.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool record_is_digest(struct record record, struct digest digest)
{
    return record.size == sizeof digest && memcmp(record.data, &digest, sizeof digest) == 0;
}

static bool dependencies_hold(const struct bundle *entry)
{
    struct record path = {0}, expected = {0};
    bool hold = true;
    while (hold && bundle_next(entry, RECORD_DEPENDENCY, &path) &&
           bundle_next(entry, RECORD_DEPENDENCY_DIGEST, &expected)) {
        size_t size;
        char *text = read_dependency(path.data, &size);
        hold = text ? record_is_digest(expected, digest_of(text, size)) : expected.size == 0;
        free(text);
    }
    return hold;
}

/* An entry names its shared object, which is in the cache once, as the file that gets loaded. */
static bool restore_object(struct bundle *entry)
{
    struct record record = bundle_find(entry, RECORD_OBJECT_DIGEST);
    struct digest digest;
    if (record.size != sizeof digest)
        return true;
    memcpy(&digest, record.data, sizeof digest);
    size_t size;
    char *object = cache_read_object(digest, &size);
    if (!object)
        return false;
    bundle_add(entry, RECORD_OBJECT, object, size);
    free(object);
    return !entry->failed;
}

/* With no fingerprint, any entry of this release will do, so that a cache can be taken to a machine
 * with no compiler. */
bool compile_find(const struct toolchain *toolchain, struct digest key, struct bundle *reply)
{
    if (!cache_read_bundle(key, CACHE_ENTRY_SUFFIX, reply))
        return false;
    uint64_t tools = toolchain->fingerprint;
    bool found = record_is_digest(bundle_find(reply, RECORD_KEY), key) &&
                 (!tools || bundle_number(reply, RECORD_TOOLS) == tools) &&
                 dependencies_hold(reply) && restore_object(reply);
    if (!found)
        bundle_free(reply);
    return found;
}

bool compile_has_entry(struct digest key)
{
    char path[PATH_MAX];
    return cache_path(key, CACHE_ENTRY_SUFFIX, path) && access(path, R_OK) == 0;
}

static void store(struct digest key, uint64_t tools, const struct bundle *reply)
{
    static const enum record_tag kept[] = {
        RECORD_OUTCOME,      RECORD_BINARY_TYPE,       RECORD_INTERFACE,
        RECORD_RELAXED_MATH, RECORD_BITCODE,           RECORD_LOG,
        RECORD_DEPENDENCY,   RECORD_DEPENDENCY_DIGEST, RECORD_VARIABLES,
    };
    char path[PATH_MAX];
    struct bundle entry = {0};
    struct record object = bundle_find(reply, RECORD_OBJECT);
    if (object.data) {
        struct digest digest = digest_of(object.data, object.size);
        if (!cache_keep_object(object, path))
            return;
        bundle_add(&entry, RECORD_OBJECT_DIGEST, &digest, sizeof digest);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(kept); i++)
        bundle_copy(&entry, reply, kept[i]);
    bundle_add(&entry, RECORD_KEY, &key, sizeof key);
    bundle_add_number(&entry, RECORD_TOOLS, tools);
    if (bundle_seal(&entry) && cache_path(key, CACHE_ENTRY_SUFFIX, path))
        cache_write(path, entry.data, entry.size);
    bundle_free(&entry);
}

bool compile_anew(const struct toolchain *toolchain, struct digest key,
                  const struct bundle *request, const atomic_bool *cancelled, struct bundle *reply)
{
    enum { MAX_ATTEMPTS = 4 };
    for (unsigned attempt = 1;; attempt++) {
        struct compiler *compiler = bundle_find(request, RECORD_SOURCE).data
                                        ? standby_take(toolchain)
                                        : compiler_start(toolchain, false, cancelled);
        if (compiler_finish(compiler, toolchain, request, reply) || attempt == MAX_ATTEMPTS)
            break;
        bundle_free(reply);
    }
    if (!bundle_seal(reply))
        return false;
    if (bundle_number(reply, RECORD_OUTCOME) == OUTCOME_BUILT &&
        !bundle_number(reply, RECORD_UNCACHEABLE))
        store(key, toolchain->fingerprint, reply);
    return true;
}
