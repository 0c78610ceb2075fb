#include "layer/programs.h"

#include "layer/call.h"
#include "tracepoints/recording_format.h"

#include <search.h>
#include <stdlib.h>

/* All kernels of one name from one build of a program. Some bindings make a new kernel object for
 * every launch. */
struct kernel_name {
    char *text;
    uint32_t build;
    uint32_t id;
    _Atomic uint32_t described;
    _Atomic uint32_t filtered;
    atomic_bool recorded;
};

struct program {
    struct object object;
    uint32_t id;
    _Atomic uint32_t described;
    uint64_t content_hash;
    char *source; /* kept for readers that start late; NULL if there is none */
    _Atomic uint32_t build;
    pthread_mutex_t names_lock; /* a leaf */
    void *names;                /* a tsearch tree of struct kernel_name */
};

struct kernel {
    struct object object;
    struct program *program;
    struct kernel_name *name;
};

static void free_name(void *node)
{
    struct kernel_name *name = node;
    free(name->text);
    free(name);
}

static void destroy_program(struct object *object)
{
    struct program *program = (struct program *)object;
    tdestroy(program->names, free_name);
    free(program->source);
    free(program);
}

static void destroy_kernel(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    object_drop(kernel->program);
    free(kernel);
}

const struct object_class program_class = {destroy_program}, kernel_class = {destroy_kernel};

static void describe_program(struct program *program)
{
    if (!description_needed(&program->described))
        return;
    TRACE(program, program->id, program->content_hash, program->source ?: "");
    description_done(&program->described);
}

/* Takes over the source. */
static struct program *add_program(cl_program handle, uint64_t content_hash, char *source)
{
    struct program *program = malloc(sizeof *program);
    if (!program) {
        free(source);
        return NULL;
    }
    *program = (struct program){.id = object_new_id(),
                                .content_hash = content_hash,
                                .source = source,
                                .names_lock = PTHREAD_MUTEX_INITIALIZER};
    object_init(&program->object, &program_class, handle);
    describe_program(program);
    return program;
}

static size_t piece_length(const void *piece, const size_t *lengths, cl_uint index)
{
    return lengths && lengths[index] ? lengths[index] : strlen(piece);
}

void program_created_from_source(cl_program handle, cl_uint count, const char **strings,
                                 const size_t *lengths)
{
    size_t total = 0;
    for (cl_uint i = 0; i < count; i++)
        total += piece_length(strings[i], lengths, i);
    char *source = calloc(1, total + 1), *end = source;
    /* Programs often count a string's NUL in its length. */
    for (cl_uint i = 0; source && i < count; i++)
        end = mempcpy(end, strings[i], strnlen(strings[i], piece_length(strings[i], lengths, i)));
    uint64_t hash = source ? XXH3_64bits(source, (size_t)(end - source)) : 0;
    object_drop(add_program(handle, hash, source));
}

void program_created_from_code(cl_program handle, cl_uint count, const void *const *pieces,
                               const size_t *lengths)
{
    uint64_t hash = 0;
    for (cl_uint i = 0; i < count; i++)
        if (pieces[i])
            hash = XXH3_64bits_withSeed(pieces[i], piece_length(pieces[i], lengths, i), hash);
    object_drop(add_program(handle, hash, NULL));
}

bool program_is_known(cl_program handle)
{
    struct program *program = object_find(&program_class, handle);
    bool known = program;
    object_drop(program);
    return known;
}

uint64_t program_hash_inputs(cl_uint count, const cl_program *inputs)
{
    uint64_t hash = 0;
    for (cl_uint i = 0; i < count; i++) {
        struct program *input = object_find(&program_class, inputs[i]);
        if (input)
            hash = XXH3_64bits_withSeed(&input->content_hash, sizeof input->content_hash, hash);
        object_drop(input);
    }
    return hash;
}

static struct program *get_program(cl_program handle, uint64_t content_hash)
{
    return object_find(&program_class, handle) ?: add_program(handle, content_hash, NULL);
}

uint32_t program_note_build(cl_program handle, uint64_t content_hash)
{
    struct program *program = get_program(handle, content_hash);
    if (!program)
        return 0;
    describe_program(program);
    program->build++;
    uint32_t id = program->id;
    object_drop(program);
    return id;
}

static int compare_names(const void *first, const void *second)
{
    const struct kernel_name *a = first, *b = second;
    return a->build != b->build ? (a->build < b->build ? -1 : 1) : strcmp(a->text, b->text);
}

/* Takes over the text. */
static struct kernel_name *intern_name(struct program *program, char *text)
{
    struct kernel_name *name = text ? malloc(sizeof *name) : NULL;
    if (!name) {
        free(text);
        return NULL;
    }
    *name = (struct kernel_name){.text = text, .build = program->build};
    pthread_mutex_lock(&program->names_lock);
    struct kernel_name **node = tsearch(name, &program->names, compare_names);
    struct kernel_name *interned = node ? *node : NULL;
    if (interned == name)
        name->id = object_new_id();
    pthread_mutex_unlock(&program->names_lock);
    if (interned != name)
        free_name(name);
    return interned;
}

static void describe_kernel(const struct kernel *kernel)
{
    if (!description_needed(&kernel->name->described))
        return;
    describe_program(kernel->program);
    TRACE(kernel, kernel->name->id, kernel->program->id, kernel->name->text);
    description_done(&kernel->name->described);
}

uint32_t kernel_adopt(cl_kernel handle)
{
    cl_program program_handle;
    if (!QUERY_VALUE(program_handle, clGetKernelInfo, handle, CL_KERNEL_PROGRAM))
        return 0;
    struct program *program = get_program(program_handle, 0);
    struct kernel_name *name =
        program ? intern_name(program, QUERY_TEXT(clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME))
                : NULL;
    struct kernel *kernel = name ? malloc(sizeof *kernel) : NULL;
    if (!kernel) {
        object_drop(program);
        return 0;
    }
    *kernel = (struct kernel){.program = program, .name = name};
    object_init(&kernel->object, &kernel_class, handle);
    describe_kernel(kernel);
    uint32_t id = name->id;
    object_drop(kernel);
    return id;
}

void kernels_created(const cl_kernel *handles, cl_uint count)
{
    for (cl_uint i = 0; handles && i < count; i++)
        kernel_adopt(handles[i]);
}

struct kernel_identity kernel_identify(cl_kernel handle)
{
    struct kernel *kernel = object_find(&kernel_class, handle);
    if (!kernel)
        return (struct kernel_identity){0, true};
    struct kernel_name *name = kernel->name;
    if (description_needed(&name->filtered)) {
        name->recorded = control_allows_kernel(name->text);
        description_done(&name->filtered);
    }
    describe_kernel(kernel);
    struct kernel_identity identity = {name->id, name->recorded};
    object_drop(kernel);
    return identity;
}
