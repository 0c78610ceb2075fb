/* What the layer exports for libclscope-dlsym.so. */
#pragma once

typedef void *dlsym_function(void *, const char *);
typedef int dlclose_function(void *);

/* Does a dlsym with a library's handle, but gives a wrapper in place of a loader's function. */
void *clscope_substitute(dlsym_function *real, void *handle, const char *name, const void *caller);

/* Does a dlclose, and forgets the loader that it unloads, if any. */
int clscope_close(dlclose_function *real, void *handle);
