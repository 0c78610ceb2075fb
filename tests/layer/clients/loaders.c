/* Opens, uses and closes loaders and plug-ins. Each step is two words:
 *   local|lazy|global|deep PATH   dlopen in that mode
 *   vendors VALUE                 set OCL_ICD_VENDORS, for a loader that has yet to start
 *   probe|write|leave PATH        print the file of the first platform's driver; `write` then does
 * a blocking write, and `leave` one that nobody waits for close PATH, loaded PATH       dlclose;
 * print whether it is still loaded sleep MILLISECONDS */
#include "tests/layer/clients/one_write.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *library;

#define LOOKED_UP(name) ((__typeof__(name) *)dlsym(library, #name))
DEFINE_WRITE_ONCE(LOOKED_UP)

static bool use(const char *step)
{
    cl_int (*plug_in_platform)(cl_platform_id *) = dlsym(library, "plug_in_platform");
    bool (*plug_in_write)(cl_platform_id, bool) = dlsym(library, "plug_in_write");
    cl_platform_id platform, *early = dlsym(library, "plug_in_early_platform");
    Dl_info driver;
    if ((early ? plug_in_platform(&platform) : LOOKED_UP(clGetPlatformIDs)(1, &platform, NULL)) ||
        (early && *early && *early != platform) || !dladdr(platform, &driver))
        return false;
    puts(basename(driver.dli_fname));
    return strcmp(step, "probe") == 0 ||
           (plug_in_write ?: write_once)(platform, strcmp(step, "write") == 0);
}

static bool take_step(const char *step, const char *word)
{
    static const struct {
        const char *step;
        int mode;
    } modes[] = {{"local", RTLD_NOW},
                 {"lazy", RTLD_LAZY},
                 {"global", RTLD_NOW | RTLD_GLOBAL},
                 {"deep", RTLD_NOW | RTLD_DEEPBIND}};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(step, modes[i].step) == 0)
            return dlopen(word, modes[i].mode);
    if (strcmp(step, "vendors") == 0)
        return setenv("OCL_ICD_VENDORS", word, 1) == 0;
    if (strcmp(step, "sleep") == 0)
        return usleep(1000 * (useconds_t)strtoul(word, NULL, 10)) == 0;

    library = dlopen(word, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    if (strcmp(step, "loaded") == 0)
        return puts(library ? "loaded" : "gone") >= 0;
    return library && (strcmp(step, "close") == 0 ? dlclose(library) == 0 : use(step));
}

int main(int count, char **words)
{
    for (int i = 1; i + 1 < count; i += 2) {
        if (!take_step(words[i], words[i + 1])) {
            fprintf(stderr, "%s %s failed: %s\n", words[i], words[i + 1], dlerror() ?: "");
            return 1;
        }
    }
    return 0;
}
