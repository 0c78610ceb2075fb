/* What a builtin's mangled name says. LLVM's types alone do not tell signed from unsigned. */
#pragma once

#include <stdbool.h>

enum { MAX_LANES = 16, SIGNATURE_MAX_PARAMETERS = 6, SIGNATURE_MAX_NAME = 64 };

/* Scalars go by their letters in the Itanium ABI, such as 'j' for uint. These have no letter. */
enum { ELEMENT_HALF = 'H', ELEMENT_NAMED = 'N' };

struct parameter {
    char element; /* of the vector, or of what the pointer points to */
    bool pointer;
    unsigned lanes;        /* 1 for a scalar */
    const char *type_name; /* of ELEMENT_NAMED; points into the mangled name */
};

struct signature {
    char name[SIGNATURE_MAX_NAME];
    struct parameter parameters[SIGNATURE_MAX_PARAMETERS];
    unsigned count;
};

/* Fails for names that no builtin can have. */
bool signature_parse(const char *mangled, struct signature *signature);

/* The mangled name of the overload that takes scalars and private pointers, with `prefix` before
 * the function's name. The caller frees it with g_free. */
char *signature_scalar_symbol(const struct signature *signature, const char *prefix);

bool element_is_signed(char element);
