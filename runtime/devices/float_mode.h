/* Kernels round to nearest, keep denormals and trap on nothing, whatever the program has set, and
 * leave its mode and its exception flags as they were. fegetenv and fesetenv would cost several
 * times what a small launch does, so the registers are written only when they differ. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

enum { MXCSR_DEFAULT = 0x1f80, MXCSR_FLAGS = 0x3f, MXCSR_FLUSH = 0x8040, X87_DEFAULT = 0x37f };

struct float_mode {
    uint32_t mxcsr;
    uint16_t x87; /* printf takes its rounding from here */
};

static inline struct float_mode float_mode_read(void)
{
    struct float_mode mode;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(mode.mxcsr), "=m"(mode.x87) : : "memory");
    return mode;
}

static inline void float_mode_change(struct float_mode from, struct float_mode to)
{
    if (from.mxcsr != to.mxcsr)
        __asm__ volatile("ldmxcsr %0" : : "m"(to.mxcsr) : "memory");
    if (from.x87 != to.x87)
        __asm__ volatile("fldcw %0" : : "m"(to.x87) : "memory");
}

static inline struct float_mode float_mode_for_kernels(struct float_mode program)
{
    return (struct float_mode){MXCSR_DEFAULT | (program.mxcsr & MXCSR_FLAGS), X87_DEFAULT};
}

static inline struct float_mode float_mode_flushing(struct float_mode mode, bool flushes)
{
    mode.mxcsr = flushes ? mode.mxcsr | MXCSR_FLUSH : mode.mxcsr & ~MXCSR_FLUSH;
    return mode;
}

#elif defined(__aarch64__)

struct float_mode {
    uint64_t control, status;
};

static inline struct float_mode float_mode_read(void)
{
    struct float_mode mode;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(mode.control), "=r"(mode.status)
                     :
                     : "memory");
    return mode;
}

static inline void float_mode_change(struct float_mode from, struct float_mode to)
{
    if (from.control != to.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(to.control) : "memory");
    if (from.status != to.status)
        __asm__ volatile("msr fpsr, %0" : : "r"(to.status) : "memory");
}

static inline struct float_mode float_mode_for_kernels(struct float_mode program)
{
    return (struct float_mode){0, program.status};
}

static inline struct float_mode float_mode_flushing(struct float_mode mode, bool flushes)
{
    const uint64_t flush_to_zero = 1 << 24;
    mode.control = flushes ? mode.control | flush_to_zero : mode.control & ~flush_to_zero;
    return mode;
}

#else
#error "The runtime supports x86-64 and AArch64"
#endif

/* Returns what float_mode_leave needs. */
static inline struct float_mode float_mode_enter(void)
{
    struct float_mode program = float_mode_read();
    float_mode_change(program, float_mode_for_kernels(program));
    return program;
}

/* For a kernel that was built with -cl-denorms-are-zero. */
static inline void float_mode_flush_denormals(bool flushes)
{
    struct float_mode mode = float_mode_read();
    float_mode_change(mode, float_mode_flushing(mode, flushes));
}

static inline void float_mode_leave(struct float_mode program)
{
    float_mode_change(float_mode_read(), program);
}
