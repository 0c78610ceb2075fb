#include "runtime/build/loader.h"

#include "runtime/build/cache_folder.h"
#include "support/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t next_serial(void)
{
    static _Atomic uint64_t last;
    return ++last;
}

static bool file_holds(const char *path, struct record bytes)
{
    int descriptor = cache_open(path);
    if (descriptor < 0)
        return false;
    size_t size;
    char *data = read_all(descriptor, &size);
    close(descriptor);
    bool same = data && size == bytes.size && memcmp(data, bytes.data, size) == 0;
    free(data);
    return same;
}

/* From a file, perf and gdb can read the kernels' names and lines. The file is named for its
 * contents, because dlopen takes a name that it has seen for the object that it loaded then. */
static void *open_from_cache(struct record bytes)
{
    char path[PATH_MAX];
    if (cache_path(digest_of(bytes.data, bytes.size), CACHE_OBJECT_SUFFIX, path) &&
        (file_holds(path, bytes) || cache_write(path, bytes.data, bytes.size)))
        return dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return NULL;
}

static void *open_from_memory(struct record bytes, const char **error)
{
    int descriptor = memfd_create("clscope-kernels", MFD_CLOEXEC);
    void *library = NULL;
    if (descriptor >= 0 && write_all(descriptor, bytes.data, bytes.size)) {
        /* Descriptors' numbers come round again, so the path spells a serial number in steps that
         * lead nowhere. */
        char path[256];
        char *end = stpcpy(path, "/proc/self/fd/");
        for (uint64_t bits = next_serial(); bits; bits >>= 1)
            end = stpcpy(end, bits & 1 ? "./" : "/");
        snprintf(end, sizeof path - (size_t)(end - path), "%d", descriptor);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            *error = dlerror();
    } else {
        *error = strerror(errno);
    }
    if (descriptor >= 0)
        close(descriptor);
    return library;
}

struct loaded_object *object_load(struct record bytes, const char **error)
{
    void *library = open_from_cache(bytes);
    if (!library)
        library = open_from_memory(bytes, error);
    if (!library)
        return NULL;

    const struct kernel_table *table = dlsym(library, KERNEL_TABLE_SYMBOL);
    struct link_map *map;
    struct loaded_object *object = NULL;
    if (table && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
        object = calloc(1, sizeof *object + table->count * sizeof object->kernels[0]);
    if (!object) {
        *error = table ? strerror(ENOMEM) : "it has no table of kernels";
        dlclose(library);
        return NULL;
    }
    object->code = (struct loaded_code){bytes.data, bytes.size, map->l_addr, next_serial(),
                                        &object->description};
    object->library = library;
    object->kernel_count = table->count;
    for (size_t i = 0; i < table->count; i++)
        object->kernels[i].code =
            (struct kernel_code){&table->kernels[i].info, &object->code, table->kernels[i].run,
                                 next_serial(), &object->kernels[i].description};
    return object;
}

void object_unload(struct loaded_object *object)
{
    if (!object)
        return;
    dlclose(object->library);
    free(object);
}
