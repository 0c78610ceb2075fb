/* Stands in for dlsym, so that a program that opens the loader itself gets the layer's functions.
 * OPENCL_LAYERS does that too, but some loaders lack it, and ocl-icd ignores it when it has no
 * platform. This library is preloaded whenever the layer is: see CMakeLists.txt.
 *
 * Sanitizers call dlsym before they are ready, so this file is never instrumented. */
#include <dlfcn.h>
#include <stddef.h>

#include "layer/dlsym/substitute.h"

typedef void *dlsym_function(void *, const char *);

#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

static dlsym_function *real_dlsym(void)
{
    static dlsym_function *_Atomic real;
    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION);
    return real;
}

static void *substituting_dlsym(void *handle, const char *name)
{
    __typeof__(clscope_substitute) *substitute = real_dlsym()(RTLD_DEFAULT, "clscope_substitute");
    void *found = real_dlsym()(handle, name);
    return found && substitute ? substitute(name, found) : found;
}

__attribute__((used)) static dlsym_function *choose_dlsym(void *handle, const char *name)
{
    int of_opencl = handle != RTLD_DEFAULT && handle != RTLD_NEXT && name && name[0] == 'c' &&
                    name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
    return of_opencl ? substituting_dlsym : real_dlsym();
}

/* The real dlsym goes by its return address to know whose RTLD_NEXT is meant. It must therefore be
 * jumped to and not called, which C cannot promise. */
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        "dlsym:\n"
#if defined(__x86_64__)
        "endbr64\n"
        "push %rdi\n"
        "push %rsi\n"
        "push %rsi\n"
        "call choose_dlsym\n"
        "pop %rsi\n"
        "pop %rsi\n"
        "pop %rdi\n"
        "jmp *%rax\n"
#elif defined(__aarch64__)
        "hint #34\n"
        "stp x29, x30, [sp, #-32]!\n"
        "stp x0, x1, [sp, #16]\n"
        "bl choose_dlsym\n"
        "mov x16, x0\n"
        "ldp x0, x1, [sp, #16]\n"
        "ldp x29, x30, [sp], #32\n"
        "br x16\n"
#else
#error "dlsym needs a jump for this architecture"
#endif
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
