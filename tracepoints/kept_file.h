/* A file that stays within reach of injected code whatever the program does.
 *
 * Its descriptor stays open, because the path is of no use after setuid or chroot, or while the
 * table of descriptors is full. It has a high number, so the program's own files get their usual
 * ones. The program may still close it or reuse the number, so it is checked before each use, and
 * the path is opened again if need be, through `clscope run` where that helps. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed one has no file. */
struct kept_file {
    char path[PATH_MAX];
    int descriptor; /* 0 when it is closed */
    bool is_brief;  /* closed again at once, so any number above stderr's will do */
    dev_t device;
    ino_t inode;
};

/* Opens `name` in the directory for reading and writing, with further flags for open(). A new file
 * is private to its owner. Returns false with errno set on failure. */
bool kept_file_open(struct kept_file *file, const char *directory, const char *name, int flags);

/* Gives -1 with errno set if the file is out of reach. */
int kept_file_descriptor(struct kept_file *file);

/* Closes the descriptor until kept_file_descriptor is next called. */
void kept_file_close(struct kept_file *file);

/* Callers take turns, since this moves the descriptor's position. */
bool write_at(int descriptor, uint64_t offset, const void *data, size_t size);

/* Has the file system find room for these bytes of a shared mapping. Returns false where a store to
 * them would raise SIGBUS. */
bool mapping_make_writable(void *start, size_t size);
