/* Stands in for dlsym, so that a program that opens a loader itself gets the layer's functions.
 * OPENCL_LAYERS does that too, but some loaders lack it, and ocl-icd ignores it when it has no
 * platform. It stands in for dlclose to tell the layer when a loader may have gone.
 * This library is preloaded whenever the layer is: see CMakeLists.txt.
 *
 * Sanitizers call dlsym before they are ready, so this file is never instrumented. */
#include <dlfcn.h>
#include <stddef.h>

#include "layer/dlsym/substitute.h"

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
    static __typeof__(clscope_substitute) *_Atomic substitute;
    if (!substitute)
        substitute = real_dlsym()(RTLD_DEFAULT, "clscope_substitute");
    return substitute ? substitute(real_dlsym(), handle, name, __builtin_return_address(0))
                      : real_dlsym()(handle, name);
}

__attribute__((used)) static dlsym_function *choose_dlsym(void *handle)
{
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT ? substituting_dlsym : real_dlsym();
}

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    static dlclose_function *_Atomic real;
    static __typeof__(clscope_close) *_Atomic close_in_layer;
    if (!real) {
        close_in_layer = real_dlsym()(RTLD_DEFAULT, "clscope_close");
        real = real_dlsym()(RTLD_NEXT, "dlclose");
    }
    return close_in_layer ? close_in_layer(real, handle) : real(handle);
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
