/* A module that is linked to a loader, as a Python wheel's is. */
#include "support/macros.h"
#include "tests/layer/clients/one_write.h"

#include <stdlib.h>

#define LINKED(name) name
DEFINE_WRITE_ONCE(LINKED)

EXPORTED cl_platform_id plug_in_early_platform;
EXPORTED cl_int plug_in_platform(cl_platform_id *platform);
EXPORTED bool plug_in_write(cl_platform_id platform, bool wait);

/* With optimisation this is a tail call, whose return address is not in this module. */
cl_int plug_in_platform(cl_platform_id *platform)
{
    return clGetPlatformIDs(1, platform, NULL);
}

bool plug_in_write(cl_platform_id platform, bool wait)
{
    return write_once(platform, wait);
}

__attribute__((constructor)) static void start(void)
{
    if (getenv("PLUG_IN_STARTS_EARLY"))
        clGetPlatformIDs(1, &plug_in_early_platform, NULL);
}
