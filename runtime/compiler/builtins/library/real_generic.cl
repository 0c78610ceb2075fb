/* Each part may use the helpers of those before it. */

__attribute__((const, nothrow)) T AVX512_NAME(scalef)(T, T), AVX512_NAME(getexp)(T),
    AVX512_NAME(getmant)(T), AVX512_NAME(rsqrt14)(T);

// clang-format off
#include "arithmetic_generic.cl"
#include "geometric_generic.cl"
#include "exponential_generic.cl"
#include "logarithm_generic.cl"
#include "power_generic.cl"
#include "trigonometric_generic.cl"
#include "arc_generic.cl"
#include "erf_generic.cl"
#include "gamma_generic.cl"
// clang-format on
