/* The scalar forms of the builtins; the compiler derives the other overloads from them. The code is
 * free of branches, but for those around rare cases, so that it vectorises across work-items.
 *
 * A function named relaxed_NAME stands in for NAME under -cl-fast-relaxed-math. MODERN_TARGET is 1
 * where the processor has fused multiply-add and converts halves. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define AS(type, value) __builtin_astype(value, type)

#include "integer.cl"
#include "real.cl"

#include "async_copy.cl"
#include "half.cl"
#include "image.cl"
