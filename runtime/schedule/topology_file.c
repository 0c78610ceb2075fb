#include "runtime/schedule/topology_file.h"

#include "support/files.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* Frees `text`. The result ends before the first character that is not UTF-16. */
static char *from_utf16(char *text, size_t size)
{
    size_t room = 2 * size;
    char *converted = calloc(1, room + 1), *from = text, *to = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter != (iconv_t)-1) {
        if (converted)
            iconv(converter, &from, &size, &to, &room);
        iconv_close(converter);
    }
    free(text);
    return converted;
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
    if (text && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0))
        text = from_utf16(text, size);
    if (!text) {
        *cause = strerror(errno);
        return NULL;
    }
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
