#include "tracepoints/recording_directory.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_marker(const char *directory, int flags)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" RECORDING_MARKER, directory) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return open(path, O_RDWR | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
}

struct directory_hold *recording_directory_hold(const char *directory, bool *created)
{
    if (!make_directories(directory))
        return NULL;
    int marker = open_marker(directory, O_CREAT | O_EXCL);
    *created = marker >= 0;
    if (marker < 0 && errno == EEXIST)
        marker = open_marker(directory, 0);
    if (marker < 0)
        return NULL;

    /* On a file system without locks, everyone takes itself for the last. */
    TEMP_FAILURE_RETRY(flock(marker, LOCK_SH));
    /* A mapping keeps the open file, and so its lock, where the program cannot close it. */
    void *hold = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, marker, 0);
    close(marker);
    if (hold == MAP_FAILED)
        return NULL;
    madvise(hold, 1, MADV_DONTFORK);
    return hold;
}

bool recording_directory_leave(struct directory_hold *hold, const char *directory)
{
    munmap(hold, 1);
    int marker = open_marker(directory, 0);
    if (marker < 0)
        return false;
    bool last = flock(marker, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    close(marker);
    return last;
}
