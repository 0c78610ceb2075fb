/* Image reads, writes and queries. Every kind of image is taken as a box of pixels whose third axis
 * holds the layers, if it has any; library/image.cl does the rest. */
#include "runtime/compiler/builtins/overload.h"

enum { AXES = 3, BOX_ARGUMENTS = 8 };

struct image {
    struct overload *overload;
    unsigned dimensions;
    bool layered;
};

#define FIELD(image, name) \
    build_field(image, offsetof(struct kernel_image, name), sizeof((struct kernel_image){0}.name))

static LLVMValueRef build_invariant(const struct image *image, size_t offset, LLVMTypeRef type)
{
    struct overload *overload = image->overload;
    LLVMValueRef address =
        build_constant_offset(overload->builder, overload->arguments[0], (int64_t)offset);
    LLVMValueRef load = LLVMBuildLoad2(overload->builder, type, address, "");
    set_metadata(load, "invariant.load", LLVMMDNodeInContext2(overload->context, NULL, 0));
    return load;
}

static LLVMValueRef build_field(const struct image *image, size_t offset, unsigned bytes)
{
    return build_invariant(image, offset,
                           LLVMIntTypeInContext(image->overload->context, 8 * bytes));
}

static LLVMValueRef int_of(const struct image *image, int value)
{
    return integer_of(LLVMInt32TypeInContext(image->overload->context), value);
}

/* The sizes, in a vector of `lanes` whose other lanes hold `unused`. */
static LLVMValueRef build_size(const struct image *image, unsigned lanes, int unused)
{
    LLVMValueRef sizes[] = {FIELD(image, width), FIELD(image, height), FIELD(image, depth)};
    LLVMValueRef size = constant_splat(int_of(image, unused), lanes);
    for (unsigned axis = 0; axis < MIN(image->dimensions, AXES); axis++)
        size = build_set_lane(image->overload->builder, size, axis, sizes[axis]);
    return size;
}

/* Sets the arguments for BOX_PARAMETERS. */
static void build_box(const struct image *image, LLVMValueRef arguments[BOX_ARGUMENTS])
{
    LLVMValueRef size = build_size(image, AXES, 1);
    if (image->layered)
        size = build_set_lane(image->overload->builder, size, AXES - 1, FIELD(image, array_size));
    LLVMTypeRef pointer = LLVMPointerTypeInContext(image->overload->context, GLOBAL_ADDRESS_SPACE);
    LLVMValueRef box[BOX_ARGUMENTS] = {
        build_invariant(image, offsetof(struct kernel_image, data), pointer),
        FIELD(image, row_pitch),
        FIELD(image, slice_pitch),
        size,
        int_of(image, (int)image->dimensions),
        FIELD(image, channel_order),
        FIELD(image, channel_type),
        FIELD(image, pixel_bytes),
    };
    memcpy(arguments, box, sizeof box);
}

static LLVMValueRef build_position(const struct image *image, LLVMValueRef coordinates)
{
    LLVMBuilderRef builder = image->overload->builder;
    LLVMValueRef position = LLVMConstNull(with_lanes(element_type(LLVMTypeOf(coordinates)), AXES));
    for (unsigned lane = 0; lane < image->dimensions + image->layered; lane++)
        position = build_set_lane(builder, position, lane < image->dimensions ? lane : AXES - 1,
                                  build_get_lane(builder, coordinates, lane));
    return position;
}

/* Colours pass to and from the library as bits, and `last` is the colour or the sampler. */
static LLVMValueRef build_access(const struct image *image, const char *symbol,
                                 LLVMValueRef coordinates, LLVMValueRef last)
{
    struct overload *overload = image->overload;
    LLVMValueRef arguments[BOX_ARGUMENTS + 3];
    build_box(image, arguments);
    arguments[BOX_ARGUMENTS] = int_of(image, !g_str_has_suffix(overload->signature.name, "i"));
    arguments[BOX_ARGUMENTS + 1] = build_position(image, coordinates);
    arguments[BOX_ARGUMENTS + 2] = last;
    return build_call(overload->builder, library_function(overload->library, symbol), arguments);
}

static LLVMValueRef build_image_read(const struct image *image)
{
    struct overload *overload = image->overload;
    LLVMValueRef coordinates = overload->arguments[overload->signature.count - 1];
    LLVMValueRef sampler = int_of(image, 0);
    if (overload->signature.count == 3)
        sampler =
            LLVMBuildPtrToInt(overload->builder, overload->arguments[1], LLVMTypeOf(sampler), "");
    const char *symbol =
        is_real(LLVMTypeOf(coordinates)) ? "__clscope_sample_image" : "__clscope_read_image";
    LLVMValueRef bits = build_access(image, symbol, coordinates, sampler);
    LLVMTypeRef type = overload->result_type;
    if (!is_half(type))
        return LLVMBuildBitCast(overload->builder, bits, type, "");
    LLVMValueRef floats = LLVMBuildBitCast(overload->builder, bits, float_like(type), "");
    return LLVMBuildFPTrunc(overload->builder, floats, type, "");
}

static void build_image_write(const struct image *image)
{
    LLVMValueRef *arguments = image->overload->arguments;
    LLVMBuilderRef builder = image->overload->builder;
    LLVMValueRef colour = arguments[2];
    if (is_half(LLVMTypeOf(colour)))
        colour = LLVMBuildFPExt(builder, colour, float_like(LLVMTypeOf(colour)), "");
    colour = LLVMBuildBitCast(builder, colour, integer_like(LLVMTypeOf(colour), 32), "");
    build_access(image, "__clscope_write_image", arguments[1], colour);
}

static LLVMValueRef build_query(const struct image *image, const char *property)
{
    struct overload *overload = image->overload;
    if (g_str_equal(property, "width"))
        return FIELD(image, width);
    if (g_str_equal(property, "height"))
        return FIELD(image, height);
    if (g_str_equal(property, "depth"))
        return FIELD(image, depth);
    if (g_str_equal(property, "channel_order"))
        return FIELD(image, channel_order);
    if (g_str_equal(property, "channel_data_type"))
        return FIELD(image, channel_type);
    if (g_str_equal(property, "dim"))
        return build_size(image, element_count(overload->result_type), 0);
    if (g_str_equal(property, "array_size"))
        return LLVMBuildZExt(overload->builder, FIELD(image, array_size), overload->result_type,
                             "");
    return NULL;
}

bool write_image_access(struct overload *overload)
{
    /* A sampler is its CLK_ bits, held as a pointer. */
    if (overload_is(overload, "make_sampler", 1)) {
        overload->result =
            LLVMBuildIntToPtr(overload->builder, overload->arguments[0], overload->result_type, "");
        return true;
    }
    const char *name = overload->signature.name;
    const char *type = overload->signature.parameters[0].type_name;
    if (!type || !skip_prefix(&type, "ocl_image"))
        return false;
    struct image image = {overload, (unsigned)(type[0] - '0'),
                          g_str_has_prefix(type + 1, "d_array")};
    if (skip_prefix(&name, "write_image")) {
        build_image_write(&image);
        return true;
    }
    if (skip_prefix(&name, "read_image"))
        overload->result = build_image_read(&image);
    else if (skip_prefix(&name, "get_image_"))
        overload->result = build_query(&image, name);
    return overload->result != NULL;
}
