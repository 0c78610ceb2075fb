#include "runtime/compiler/protocol/protocol.h"

#include "support/files.h"

#include <stdlib.h>
#include <sys/stat.h>

const char *clang_path(void)
{
    const char *path = getenv("CLSCOPE_CLANG");
    return path && path[0] ? path : DEFAULT_CLANG;
}

char *read_dependency(const char *path, size_t *size)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? read_file(path, size) : NULL;
}
