#include "runtime/schedule/topology_file.h"

#include "support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In place. hwloc writes only ASCII, so anything else came from an editor and means nothing. */
static void narrow_utf16(char *text, size_t size, bool big_endian)
{
    char *to = text;
    for (size_t i = 2; i + 1 < size; i += 2) {
        unsigned char low = text[i + big_endian], high = text[i + !big_endian];
        *to++ = (char)(high || low > 127 ? '?' : low);
    }
    *to = '\0';
}

/* Moves `from` to the start of `text`, with each CRLF or lone CR turned into LF. */
static void copy_with_plain_line_ends(char *text, const char *from)
{
    for (; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *text++ = (char)(*from == '\r' ? '\n' : *from);
    *text = '\0';
}

char *topology_file_read(const char *path, const char **cause)
{
    size_t size;
    char *text = read_file(path, &size);
    if (!text) {
        *cause = strerror(errno);
        return NULL;
    }
    bool big_endian = strncmp(text, "\xfe\xff", 2) == 0;
    if (big_endian || strncmp(text, "\xff\xfe", 2) == 0)
        narrow_utf16(text, size, big_endian);
    /* hwloc needs nothing of what comes before, and stumbles on a byte-order mark or a comment. */
    const char *element = strstr(text, "<topology");
    if (element && strstr(element, "</topology")) {
        copy_with_plain_line_ends(text, element);
        return text;
    }
    *cause = element ? "it is cut short, before </topology>"
             : size  ? "it has no <topology> element"
                     : "it is empty";
    free(text);
    return NULL;
}
