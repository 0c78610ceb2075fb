/* Decides whether a cached reply still holds. */
#include "runtime/build/compile.h"

#include "runtime/build/cache_folder.h"
#include "runtime/build/compiler_process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Changes when clscope-cc or clang does. It is 0 when either is missing, and then any entry of
 * this release will do, so that a cache can be taken to a machine with no compiler. */
static uint64_t tools_fingerprint(void)
{
    char compiler[PATH_MAX];
    struct stat ours, clang;
    if (!compiler_path(compiler) || stat(compiler, &ours) != 0 || stat(clang_path(), &clang) != 0)
        return 0;
    int64_t words[] = {ours.st_size,  ours.st_mtim.tv_sec,  ours.st_mtim.tv_nsec,
                       clang.st_size, clang.st_mtim.tv_sec, clang.st_mtim.tv_nsec};
    return digest_of(words, sizeof words).low | 1;
}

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

static bool find_entry(const char *path, struct digest key, uint64_t tools, struct bundle *entry)
{
    int descriptor = cache_open(path);
    if (descriptor < 0)
        return false;
    bool found =
        bundle_read(descriptor, entry) && record_is_digest(bundle_find(entry, RECORD_KEY), key) &&
        (!tools || bundle_number(entry, RECORD_TOOLS) == tools) && dependencies_hold(entry);
    close(descriptor);
    if (!found)
        bundle_free(entry);
    return found;
}

bool compile(const struct bundle *request, struct bundle *reply)
{
    struct digest key = bundle_digest(request);
    uint64_t tools = tools_fingerprint();
    char path[PATH_MAX];
    bool has_cache = cache_path(key, CACHE_ENTRY_SUFFIX, path);
    if (has_cache && find_entry(path, key, tools, reply))
        return true;

    compiler_run(request, reply);
    bundle_add(reply, RECORD_KEY, &key, sizeof key);
    bundle_add_number(reply, RECORD_TOOLS, tools);
    if (!bundle_seal(reply))
        return false;
    if (has_cache && bundle_number(reply, RECORD_OUTCOME) == OUTCOME_BUILT &&
        !bundle_number(reply, RECORD_UNCACHEABLE))
        cache_write(path, reply->data, reply->size);
    return true;
}
