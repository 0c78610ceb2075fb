/* Lets a program annotate and steer its own clscope trace.
 *
 * There is nothing to link but dlopen's library, which is libc itself from glibc 2.34 on. Without
 * clscope in the process, every function returns at once. The header is strict C99 and C++11. */
#ifndef CLSCOPE_H
#define CLSCOPE_H

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Begins a named range on the calling thread. Ranges nest, and the name is copied. */
static inline void clscope_range_begin(const char *name);

/* Ends the calling thread's innermost range. */
static inline void clscope_range_end(void);

/* Marks an instant on the calling thread. */
static inline void clscope_mark(const char *name);

/* Stop and restart the recording of the whole process. Commands that were enqueued before the pause
 * are still recorded to their end. */
static inline void clscope_pause(void);
static inline void clscope_resume(void);

/* The rest is private. */

#ifdef __cplusplus
#define CLSCOPE_NULL nullptr
#define CLSCOPE_CAST(type, value) static_cast<type>(value)
#else
#define CLSCOPE_NULL NULL
#define CLSCOPE_CAST(type, value) ((type)(value))
#endif

enum clscope_request {
    CLSCOPE_REQUEST_RANGE_BEGIN,
    CLSCOPE_REQUEST_RANGE_END,
    CLSCOPE_REQUEST_MARK,
    CLSCOPE_REQUEST_PAUSE,
    CLSCOPE_REQUEST_RESUME
};

/* A layer that only OPENCL_LAYERS names is not loaded before the first OpenCL call. */
static inline void *clscope_open_layer(void)
{
    static const char file[] = "libclscope.so";
    const char *list = getenv("OPENCL_LAYERS");
    const char *start = list ? strstr(list, file) : CLSCOPE_NULL;
    char path[4096] = "";
    size_t length = sizeof file - 1;
    if (!start)
        return dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    for (; start > list && start[-1] != ':'; start--)
        length++;
    if (length >= sizeof path)
        return CLSCOPE_NULL;
    memcpy(path, start, length);
    return dlopen(path, RTLD_LAZY);
}

static inline void clscope_send(enum clscope_request request, const char *name)
{
    static char absent;
    static void *known;
    void (*handle)(int, const char *);
    void *found = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (!found) {
        int saved_errno = errno;
        void *layer = clscope_open_layer();
        found = layer ? dlsym(layer, "clscope_handle_request") : CLSCOPE_NULL;
        if (!found)
            found = &absent;
        dlerror();
        errno = saved_errno;
        __atomic_store_n(&known, found, __ATOMIC_RELEASE);
    }
    if (found == &absent)
        return;
    memcpy(&handle, &found, sizeof handle);
    handle(CLSCOPE_CAST(int, request), name);
}

static inline void clscope_range_begin(const char *name)
{
    clscope_send(CLSCOPE_REQUEST_RANGE_BEGIN, name);
}

static inline void clscope_range_end(void)
{
    clscope_send(CLSCOPE_REQUEST_RANGE_END, CLSCOPE_NULL);
}

static inline void clscope_mark(const char *name)
{
    clscope_send(CLSCOPE_REQUEST_MARK, name);
}

static inline void clscope_pause(void)
{
    clscope_send(CLSCOPE_REQUEST_PAUSE, CLSCOPE_NULL);
}

static inline void clscope_resume(void)
{
    clscope_send(CLSCOPE_REQUEST_RESUME, CLSCOPE_NULL);
}

#undef CLSCOPE_NULL
#undef CLSCOPE_CAST

#endif
