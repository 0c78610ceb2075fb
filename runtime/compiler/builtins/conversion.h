/* The conversions that vload_half and vstore_half share with convert_. */
#pragma once

#include "runtime/compiler/builtins/overload.h"

enum rounding { ROUND_TO_NEAREST, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN };

/* What a name's suffix, such as _rtz, asks for, or `otherwise` if it has none. */
enum rounding rounding_of(const char *name, enum rounding otherwise);

/* Whether the text could end a builtin's name, as 4_sat_rte does. */
bool is_width_and_modes(const char *text);

/* Takes halves or their bits, and gives floats. */
LLVMValueRef build_from_half(struct library *library, LLVMBuilderRef builder, LLVMValueRef halves);
/* Takes floats or doubles, and gives the bits of halves. */
LLVMValueRef build_to_half(struct library *library, LLVMBuilderRef builder, LLVMValueRef reals,
                           enum rounding rounding);
