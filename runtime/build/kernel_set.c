#include "runtime/build/kernel_set.h"

#include "runtime/build/compile.h"
#include "runtime/build/launch_shape.h"
#include "runtime/build/loader.h"
#include "runtime/build/target.h"
#include "support/message.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A program that tries size after size, as a tuner does, would otherwise wait for each. */
enum { MAX_SHAPES = 16 };

/* Each run of the compiler reads the whole program, so after this many, one run makes the rest. */
enum { MAX_SINGLE_KERNELS = 8 };

/* A shared object that was compiled after the build. */
struct piece {
    struct launch_shape shape; /* zeros for generic code */
    struct bundle reply;
    struct loaded_object *object; /* NULL if it could not be had */
    struct piece *next;
};

struct slot {
    const char *name;
    const struct kernel_code *_Atomic generic;
    struct piece *_Atomic specialised;
};

struct kernel_set {
    const struct bundle *binary;
    struct loaded_object *object; /* the binary's own, if it has one */
    struct piece *_Atomic generic_pieces;
    atomic_uint single_kernels;
    size_t count;
    struct slot slots[];
};

/* Gives the object's kernels to the slots from `first` on, where they have no code yet. */
static void offer_generic(struct kernel_set *set, size_t first, const struct loaded_object *object)
{
    for (size_t i = 0; object && i < object->kernel_count && first + i < set->count; i++) {
        const struct kernel_code *none = NULL;
        atomic_compare_exchange_strong(&set->slots[first + i].generic, &none,
                                       &object->kernels[i].code);
    }
}

struct kernel_set *kernel_set_create(const struct bundle *binary, const char **error)
{
    size_t count = 0;
    for (struct record name = {0}; bundle_next(binary, RECORD_KERNEL, &name);)
        count++;
    struct kernel_set *set = calloc(1, sizeof *set + count * sizeof set->slots[0]);
    if (!set) {
        *error = strerror(ENOMEM);
        return NULL;
    }
    set->binary = binary;
    for (struct record name = {0}; bundle_next(binary, RECORD_KERNEL, &name);)
        set->slots[set->count++].name = name.data;

    struct record object = bundle_find(binary, RECORD_OBJECT);
    if (!object.data)
        return set;
    set->object = object_load(object, error);
    if (!set->object) {
        free(set);
        return NULL;
    }
    offer_generic(set, 0, set->object);
    return set;
}

static void destroy_pieces(struct piece *list)
{
    while (list) {
        struct piece *next = list->next;
        object_unload(list->object);
        bundle_free(&list->reply);
        free(list);
        list = next;
    }
}

void kernel_set_destroy(struct kernel_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->count; i++)
        destroy_pieces(set->slots[i].specialised);
    destroy_pieces(set->generic_pieces);
    object_unload(set->object);
    free(set);
}

size_t kernel_set_count(const struct kernel_set *set)
{
    return set->count;
}

const char *kernel_set_name(const struct kernel_set *set, size_t index)
{
    return set->slots[index].name;
}

/* Compiles the named kernel, or all for NULL. Returns why it failed, if it did. */
static const char *compile_piece(struct piece *piece, const struct bundle *binary, const char *name)
{
    struct bundle request = {0};
    target_copy(&request, binary);
    bundle_copy(&request, binary, RECORD_VECTORISE);
    bundle_copy(&request, binary, RECORD_BITCODE);
    bundle_add_number(&request, RECORD_STEP, BUILD_LINK);
    bundle_add_text(&request, RECORD_OPTIONS, "");
    if (name)
        bundle_add_text(&request, RECORD_KERNEL, name);
    if (piece->shape.local_size[0] || piece->shape.has_huge_object)
        bundle_add(&request, RECORD_SHAPE, &piece->shape, sizeof piece->shape);
    bool answered = bundle_seal(&request) && compile(&request, &piece->reply);
    bundle_free(&request);

    if (!answered)
        return strerror(ENOMEM);
    if (bundle_number(&piece->reply, RECORD_OUTCOME) != OUTCOME_BUILT)
        return bundle_find(&piece->reply, RECORD_LOG).data;
    const char *error = NULL;
    piece->object = object_load(bundle_find(&piece->reply, RECORD_OBJECT), &error);
    return error;
}

static void push_piece(struct piece *_Atomic *list, struct piece *piece)
{
    piece->next = *list;
    while (!atomic_compare_exchange_weak(list, &piece->next, piece))
        continue;
}

static const char *add_generic(struct kernel_set *set, size_t first, const char *name)
{
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return strerror(ENOMEM);
    const char *error = compile_piece(piece, set->binary, name);
    push_piece(&set->generic_pieces, piece);
    offer_generic(set, first, piece->object);
    return error;
}

const struct kernel_code *kernel_set_generic(struct kernel_set *set, size_t index, const char **log)
{
    struct slot *slot = &set->slots[index];
    if (!slot->generic && set->single_kernels++ == MAX_SINGLE_KERNELS)
        kernel_set_complete(set);
    if (!slot->generic)
        *log = add_generic(set, index, slot->name);
    return slot->generic;
}

void kernel_set_complete(struct kernel_set *set)
{
    size_t missing = 0;
    for (size_t i = 0; i < set->count; i++)
        missing += !set->slots[i].generic;
    if (missing > 1)
        add_generic(set, 0, NULL);
}

/* Returns NULL for a shape that is not to have a piece. */
static const struct piece *piece_for_shape(const struct kernel_set *set, struct slot *slot,
                                           const struct launch_shape *shape)
{
    unsigned count = 0;
    for (const struct piece *known = slot->specialised; known; known = known->next, count++)
        if (memcmp(&known->shape, shape, sizeof *shape) == 0)
            return known;
    if ((count >= MAX_SHAPES && shape->local_size[0]) ||
        !bundle_find(set->binary, RECORD_BITCODE).data)
        return NULL;
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return NULL;
    piece->shape = *shape;
    /* Should this fail, as it does where there is no compiler, the generic code serves. */
    compile_piece(piece, set->binary, slot->name);
    push_piece(&slot->specialised, piece);
    return piece;
}

const struct kernel_code *kernel_set_code(struct kernel_set *set, size_t index,
                                          const struct kernel_launch *launch)
{
    const struct kernel_code *generic = set->slots[index].generic;
    struct launch_shape shape = {.has_huge_object = launch->has_huge_object};
    if (launch_wants_specialised(launch, generic->info)) {
        struct launch_shape special = shape;
        special.distinct_buffers = launch->distinct_buffers && generic->info->wants_noalias;
        memcpy(special.local_size, launch->local_size, sizeof special.local_size);
        const struct piece *piece = piece_for_shape(set, &set->slots[index], &special);
        if (piece && piece->object)
            return &piece->object->kernels[0].code;
    }
    if (!launch->has_huge_object || !generic->info->assumes_small_objects)
        return generic;
    const struct piece *piece = piece_for_shape(set, &set->slots[index], &shape);
    if (piece && piece->object)
        return &piece->object->kernels[0].code;
    message("the kernel '%s' needs other code for memory objects of about 4 GiB or more, which "
            "could not be generated",
            generic->info->name);
    return NULL;
}
