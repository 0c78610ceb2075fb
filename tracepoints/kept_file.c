#include "tracepoints/kept_file.h"

#include "support/files.h"
#include "support/macros.h"
#include "tracepoints/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel's table grows to the highest number, and each fork copies it. */
enum { HIGHEST_NUMBER = 1024, NUMBERS_TO_CHOOSE_FROM = 8 };

static int open_out_of_the_way(const struct kept_file *file, int flags)
{
    int descriptor = supervised_open(file->path, flags);
    if (descriptor < 0 || (file->is_brief && descriptor > STDERR_FILENO))
        return descriptor;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int top = (int)min_u64(limit.rlim_cur, HIGHEST_NUMBER);
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC,
                      top > 2 * NUMBERS_TO_CHOOSE_FROM ? top - NUMBERS_TO_CHOOSE_FROM : top / 2);
    if (moved < 0 && descriptor > STDERR_FILENO)
        return descriptor;
    close(descriptor);
    return moved;
}

static bool is_same_file(const struct kept_file *file, int descriptor)
{
    struct stat status;
    return descriptor > 0 && fstat(descriptor, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

bool kept_file_open(struct kept_file *file, const char *directory, const char *name, int flags)
{
    file->descriptor = 0;
    if (snprintf(file->path, sizeof file->path, "%s/%s", directory, name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    int descriptor = open_out_of_the_way(file, flags);
    struct stat status = {0};
    if (descriptor < 0)
        return false;
    fstat(descriptor, &status);
    file->descriptor = descriptor;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

int kept_file_descriptor(struct kept_file *file)
{
    if (is_same_file(file, file->descriptor))
        return file->descriptor;
    file->descriptor = 0;
    int descriptor = open_out_of_the_way(file, 0);
    if (descriptor < 0)
        return -1;
    if (is_same_file(file, descriptor))
        return file->descriptor = descriptor;
    close(descriptor);
    errno = ESTALE;
    return -1;
}

void kept_file_close(struct kept_file *file)
{
    int error = errno;
    if (is_same_file(file, file->descriptor))
        close(file->descriptor);
    file->descriptor = 0;
    errno = error;
}

bool write_at(int descriptor, uint64_t offset, const void *data, size_t size)
{
    return lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 && write_all(descriptor, data, size);
}

bool mapping_make_writable(void *start, size_t size)
{
    size_t lead = (uintptr_t)start % (size_t)getpagesize();
    /* Before Linux 5.14 the advice is unknown, which says nothing about the pages. */
    if (madvise((char *)start - lead, lead + size, MADV_POPULATE_WRITE) == 0 || errno != EFAULT)
        return true;
    errno = ENOSPC;
    return false;
}
