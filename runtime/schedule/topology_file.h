/* hwloc's XML files, as editors and other systems save them. */
#pragma once

/* Returns the XML in the plain form that hwloc's own parser needs, for the caller to free. On
 * failure it returns NULL, and sets `cause`. */
char *topology_file_read(const char *path, const char **cause);
