#include "runtime/build/settings.h"

#include "support/message.h"

#include <inttypes.h>
#include <stdlib.h>

uint64_t setting_number(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    if (!text || !text[0])
        return fallback;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (!*end && number > 0 && number <= INT32_MAX)
        return (uint64_t)number;
    message("%s cannot be '%s'; use a whole number above 0, such as %" PRIu64, variable, text,
            fallback);
    return fallback;
}
