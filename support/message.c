#include "support/message.h"

#include "support/files.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void message(const char *format, ...)
{
    int saved_errno = errno;
    char line[2 * PATH_MAX] = "clscope: ";
    size_t length = strlen(line);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);

    for (; line[length]; length++)
        if (((unsigned char)line[length] < ' ' && line[length] != '\n') || line[length] == '\x7f')
            line[length] = '?';
    line[length] = '\n';
    write_all(STDERR_FILENO, line, length + 1);
    errno = saved_errno;
}
