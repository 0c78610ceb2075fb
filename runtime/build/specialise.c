#include "runtime/build/specialise.h"

#include "runtime/build/compile.h"
#include "runtime/build/launch_shape.h"
#include "runtime/build/target.h"

#include <stdlib.h>
#include <string.h>

/* A program that tries size after size, as a tuner does, would otherwise wait for each. */
enum { MAX_VARIANTS = 16 };

struct variant {
    uint64_t local_size[3];
    struct bundle reply;
    struct loaded_object *object; /* NULL if it could not be compiled */
    struct variant *next;
};

static void compile_variant(struct variant *variant, const struct bundle *binary,
                            const struct kernel_info *generic)
{
    struct record bitcode = bundle_find(binary, RECORD_BITCODE);
    struct bundle request = {0};
    target_copy(&request, binary);
    bundle_add_number(&request, RECORD_STEP, BUILD_LINK);
    bundle_add_number(&request, RECORD_VECTORISE, true);
    bundle_add_text(&request, RECORD_OPTIONS, "");
    bundle_add(&request, RECORD_INPUT, bitcode.data, bitcode.size);
    bundle_add_text(&request, RECORD_KERNEL, generic->name);
    bundle_add(&request, RECORD_LOCAL_SIZE, variant->local_size, sizeof variant->local_size);
    const char *error;
    if (bitcode.data && bundle_seal(&request) && compile(&request, &variant->reply) &&
        bundle_number(&variant->reply, RECORD_OUTCOME) == OUTCOME_BUILT)
        variant->object = object_load(bundle_find(&variant->reply, RECORD_CODE), &error);
    bundle_free(&request);
}

static const struct kernel_code *code_of(const struct variant *variant)
{
    return variant->object ? &variant->object->kernels[0] : NULL;
}

static bool groups_are_uniform(const struct kernel_launch *launch)
{
    for (unsigned i = 0; i < 3; i++)
        if (launch->local_size[i] * launch->group_count[i] != launch->global_size[i])
            return false;
    return true;
}

const struct kernel_code *variant_code(struct variant *_Atomic *list, const struct bundle *binary,
                                       const struct kernel_info *generic,
                                       const struct kernel_launch *launch)
{
    if (!groups_are_uniform(launch))
        return NULL;
    unsigned count = 0;
    for (const struct variant *known = *list; known; known = known->next, count++)
        if (memcmp(known->local_size, launch->local_size, sizeof known->local_size) == 0)
            return code_of(known);
    if (count >= MAX_VARIANTS || !launch_wants_specialised(launch, generic))
        return NULL;

    /* Threads that race here each add their own copy, which does no harm. */
    struct variant *variant = calloc(1, sizeof *variant);
    if (!variant)
        return NULL;
    memcpy(variant->local_size, launch->local_size, sizeof variant->local_size);
    compile_variant(variant, binary, generic);
    variant->next = *list;
    while (!atomic_compare_exchange_weak(list, &variant->next, variant))
        continue;
    return code_of(variant);
}

void variants_destroy(struct variant *list)
{
    while (list) {
        struct variant *next = list->next;
        object_unload(list->object);
        bundle_free(&list->reply);
        free(list);
        list = next;
    }
}
