#include "runtime/api/product.h"

#include "support/thread.h"

#include <stdlib.h>

static void *release_executable(void *executable)
{
    executable_release(executable);
    return NULL;
}

/* Unloading code takes the dynamic linker's lock, and a library's destructor may hold that while it
 * waits for a command. So the end of a command leaves the unloading to another thread. */
static void unload(struct executable *executable)
{
    pthread_t thread;
    if (destruction_cause.command &&
        thread_start(&thread, "clscope/unload", 0, release_executable, executable) == 0)
        pthread_detach(thread);
    else
        executable_release(executable);
}

static void product_destroy(struct object *object)
{
    struct product *product = (struct product *)object;
    for (size_t i = 0; i < executable_kernel_count(product->executable); i++)
        if (product->histories[i])
            kernel_history_destroy(product->histories[i]);
    variables_destroy(&product->variables);
    unload(product->executable);
    free(product);
}

struct product *product_create(struct executable *executable)
{
    static const struct object_type type = {.destroy = product_destroy};
    size_t history_bytes = executable_kernel_count(executable) * sizeof(struct kernel_history *);
    struct product *product = object_create(&type, sizeof *product + history_bytes);
    if (!product) {
        executable_release(executable);
        return NULL;
    }
    atomic_init(&product->object.references, OBJECT_HELD);
    product->executable = executable;
    if (variables_create(&product->variables, executable))
        return product;
    product_destroy(&product->object);
    return NULL;
}

struct kernel_history *product_history(struct product *product, size_t index)
{
    if (!product->histories[index])
        product->histories[index] = kernel_history_create();
    return product->histories[index];
}
