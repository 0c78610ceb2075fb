/* The scalar forms of the builtins; the compiler derives the other overloads from them. The code is
 * free of branches, but for those around rare cases, so that it vectorises across work-items.
 *
 * A function named relaxed_NAME stands in for NAME under -cl-fast-relaxed-math. The library is
 * compiled once for each level of target; those that have a fused multiply-add also convert halves.
 */
#define HAS_FMA (TARGET_LEVEL >= 1)
#define HAS_AVX512 (TARGET_LEVEL >= 2)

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
#include "dot_product.cl"
#include "half.cl"
#include "image.cl"
