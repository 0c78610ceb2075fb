#include "runtime/compiler/front/foreign_options.h"

#include <glib.h>
#include <stdbool.h>

/* Patterns, in which * stands for any text and ? for a character. */
// clang-format off
static const char *const alone[] = {
    /* NVIDIA's, Intel's, Arm's, Qualcomm's and Imagination's */
    "-cl-nv-*", "-nv-*",
    "-cl-intel-*", "-ze-*", "-cl-no-prera-scheduling", "-cl-poison-unsupported-fp64-kernels",
    "-cl-fp64-gen-emu", "-cl-take-global-address", "-cl-skip-fde", "-profiling",
    "-auto-prefetch-level=*",
    "-cl-arm-*", "-fkernel-*", "-fno-kernel-*", "-qcom-*", "-cl-qcom-*", "-cl-img-*",
    /* AMD's */
    "-cl-amd-*", "-amd-*", "-fbin-*", "-fno-bin-*", "-save-temps*", "-legacy", "-frontend=*",
    "-fuse-native*", "-fno-use-native*", "-fper-pointer-uav", "-fno-per-pointer-uav", "-fsc-*",
    "-fno-sc-*", "-fno-alias", "-fno-inline", "-mcumode", "-mno-cumode", "-mwavefrontsize*",
    "-mno-wavefrontsize*", "-mcode-object-version=*", "-m*xnack", "-m*sram*ecc",
    "-m*unsafe-fp-atomics", "-mcpu=gfx*",
    /* Those of compilers that are built on clang */
    "-O", "-O1", "-O2", "-O3", "-O4", "-O5", "-Os", "-Oz", "-Og", "-Ofast",
    "-g0", "-g1", "-g2", "-g3", "-gline-tables-only", "-W?,*",
    "-fno-strict-aliasing", "-funroll-loops", "-fno-unroll-loops",
    NULL,
};

static const char *const with_value[] = {
    "-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch", "-cl-nv-cstd",
    "-cl-intel-reqd-eu-thread-count", "-cl-intel-num-thread-per-eu", "-s",
    NULL,
};
// clang-format on

static bool matches(const char *word, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, word))
            return true;
    return false;
}

unsigned foreign_option_length(char *const *words)
{
    /* The value of -mllvm is itself an option. */
    if (words[1] &&
        (g_str_equal(words[0], "-mllvm") || (words[1][0] != '-' && matches(words[0], with_value))))
        return 2;
    return matches(words[0], alone);
}
