#include "runtime/compiler/core/remarks.h"

#include <string.h>

void add_remark(GString *remarks, const char *kind, LLVMMetadataRef location, const char *text)
{
    unsigned length = 0, line = location ? LLVMDILocationGetLine(location) : 0;
    unsigned column = line ? LLVMDILocationGetColumn(location) : 0;
    const char *name =
        line ? LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), &length)
             : "";
    g_autofree char *file = g_strdelimit(g_strndup(name, length), "\t\n", ' ');
    g_autofree char *entry = g_strdup_printf("%s\t%u:%u\t%s\t%s\n", kind, line, column, file, text);
    if (!strstr(remarks->str, entry))
        g_string_append(remarks, entry);
}
