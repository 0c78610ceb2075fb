#include "tests/api/fixture.h"

#include <fenv.h>
#include <math.h>

static const cl_image_format rgba8 = {CL_RGBA, CL_UNORM_INT8};
static const size_t corner[3] = {0}, one_pixel[3] = {1, 1, 1};

static cl_mem image_from(cl_mem_flags flags, cl_image_format format, cl_image_desc description,
                         void *host)
{
    return clCreateImage(session.context, flags, &format, &description, host, &status);
}

static cl_image_desc plane(size_t width, size_t height)
{
    return (cl_image_desc){
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
}

TEST(creation_checks_its_arguments)
{
    size_t widest = INFO(size_t, clGetDeviceInfo, session.device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    assert_refused(image_from(0, (cl_image_format){0}, plane(1, 1), NULL),
                   CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_refused(image_from(0, (cl_image_format){CL_sRGBA, CL_UNORM_INT8}, plane(1, 1), NULL),
                   CL_IMAGE_FORMAT_NOT_SUPPORTED);
    assert_refused(image_from(0, rgba8, plane(widest + 1, 1), NULL), CL_INVALID_IMAGE_SIZE);
    assert_refused(image_from(0, rgba8, (cl_image_desc){.image_type = CL_MEM_OBJECT_BUFFER}, NULL),
                   CL_INVALID_IMAGE_DESCRIPTOR);
    cl_uint pixels[4];
    cl_image_desc narrow = plane(2, 2);
    narrow.image_row_pitch = sizeof(cl_uint);
    assert_refused(image_from(CL_MEM_USE_HOST_PTR, rgba8, narrow, pixels),
                   CL_INVALID_IMAGE_DESCRIPTOR);

    cl_mem image = MADE(image_from(0, rgba8, plane(2, 2), NULL));
    cl_mem other = MADE(image_from(0, (cl_image_format){CL_R, CL_FLOAT}, plane(2, 2), NULL));
    assert_int_equal(clEnqueueReadImage(session.queue, image, CL_TRUE, SIZES(0, 0, 1), one_pixel, 0,
                                        0, pixels, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueReadBuffer(session.queue, image, CL_TRUE, 0, 1, pixels, NO_EVENTS),
                     CL_INVALID_MEM_OBJECT);
    assert_int_equal(
        clEnqueueCopyImage(session.queue, image, other, corner, corner, one_pixel, NO_EVENTS),
        CL_IMAGE_FORMAT_MISMATCH);
    assert_int_equal(
        clEnqueueCopyImage(session.queue, image, image, corner, corner, one_pixel, NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
    assert_ok(clReleaseMemObject(image) | clReleaseMemObject(other));
}

/* An image of pixels that each hold their own coordinates, laid out with gaps. */
enum {
    WIDTH = 7,
    ROWS = 5,
    SLICES = 3,
    ROW_PIXELS = WIDTH + 2,
    SLICE_PIXELS = ROW_PIXELS * (ROWS + 1)
};

static cl_uint pixel_at(size_t x, size_t y, size_t z)
{
    return (cl_uint)(x | y << 8 | z << 16);
}

/* Passes a random region through a second image and a buffer, and maps it. */
static void check_region(cl_mem image, cl_mem other, const size_t box[3])
{
    size_t origin[3], region[3];
    for (int i = 0; i < 3; i++) {
        origin[i] = random_below(box[i]);
        region[i] = 1 + random_below(box[i] - origin[i]);
    }
    cl_uint expected[WIDTH * ROWS * SLICES] = {0}, read[ARRAY_LENGTH(expected)];
    size_t count = region[0] * region[1] * region[2], bytes = count * sizeof(cl_uint);
    for (size_t i = 0; i < count; i++)
        expected[i] = pixel_at(origin[0] + i % region[0], origin[1] + i / region[0] % region[1],
                               origin[2] + i / region[0] / region[1]);

    cl_command_queue queue = session.queue;
    cl_mem buffer = session_buffer(&session, bytes, NULL);
    assert_ok(clEnqueueCopyImage(queue, image, other, origin, corner, region, NO_EVENTS));
    assert_ok(clEnqueueCopyImageToBuffer(queue, other, buffer, corner, region, 0, NO_EVENTS));
    assert_buffer_holds(buffer, expected, bytes);
    assert_ok(clEnqueueFillImage(queue, image, (cl_float[4]){0}, origin, region, NO_EVENTS));
    assert_ok(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, NO_EVENTS));
    assert_ok(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, read, NO_EVENTS));
    assert_memory_equal(read, expected, bytes);

    size_t row_pitch, slice_pitch;
    cl_uint *mapped = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region,
                                             &row_pitch, &slice_pitch, NO_EVENTS, &status));
    assert_int_equal(*mapped, expected[0]);
    assert_ok(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
    assert_ok(clReleaseMemObject(buffer));
}

static void check_type(cl_mem_object_type type, const size_t box[3], cl_mem_flags flags)
{
    bool layers_are_rows = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_uint host[SLICE_PIXELS * ROWS];
    for (size_t i = 0; i < box[0] * box[1] * box[2]; i++) {
        size_t x = i % box[0], y = i / box[0] % box[1], z = i / box[0] / box[1];
        host[x + y * (layers_are_rows ? SLICE_PIXELS : ROW_PIXELS) + z * SLICE_PIXELS] =
            pixel_at(x, y, z);
    }
    cl_image_desc description = {.image_type = type,
                                 .image_width = box[0],
                                 .image_height = box[1],
                                 .image_depth = box[2],
                                 .image_array_size = box[layers_are_rows ? 1 : 2]};
    cl_mem other = MADE(image_from(0, rgba8, description, NULL));
    description.image_row_pitch = ROW_PIXELS * sizeof(cl_uint);
    description.image_slice_pitch = SLICE_PIXELS * sizeof(cl_uint);
    cl_mem image = MADE(image_from(flags, rgba8, description, host));
    for (int round = 0; round < 20; round++)
        check_region(image, other, box);
    assert_ok(clReleaseMemObject(image) | clReleaseMemObject(other));
}

TEST(regions_of_each_type_are_found)
{
    for (int borrows = 0; borrows < 2; borrows++) {
        cl_mem_flags flags = borrows ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
        check_type(CL_MEM_OBJECT_IMAGE1D, SIZES(WIDTH, 1, 1), flags);
        check_type(CL_MEM_OBJECT_IMAGE1D_ARRAY, SIZES(WIDTH, ROWS, 1), flags);
        check_type(CL_MEM_OBJECT_IMAGE2D, SIZES(WIDTH, ROWS, 1), flags);
        check_type(CL_MEM_OBJECT_IMAGE2D_ARRAY, SIZES(WIDTH, ROWS, SLICES), flags);
        check_type(CL_MEM_OBJECT_IMAGE3D, SIZES(WIDTH, ROWS, SLICES), flags);
    }
}

/* Fills a pixel of an image that is made from a buffer, and looks at the buffer. */
static void check_colour(cl_channel_order order, cl_channel_type type, const void *colour,
                         const void *expected)
{
    cl_mem buffer = session_buffer(&session, sizeof(cl_float4), NULL);
    cl_image_desc description = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1, .buffer = buffer};
    cl_mem image = MADE(image_from(0, (cl_image_format){order, type}, description, NULL));
    assert_ok(clEnqueueFillImage(session.queue, image, colour, corner, one_pixel, NO_EVENTS));
    assert_buffer_holds(buffer, expected,
                        INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE));
    assert_ok(clReleaseMemObject(buffer) | clReleaseMemObject(image));
}

TEST(colours_saturate_and_round_to_nearest_in_any_mode)
{
    const cl_float reals[] = {0.25F, -3, 2, NAN};
    fesetround(FE_DOWNWARD);
    check_colour(CL_BGRA, CL_UNORM_INT8, reals, (cl_uchar[]){255, 0, 64, 0});
    check_colour(CL_ARGB, CL_SNORM_INT8, reals, (cl_char[]){0, 32, -128, 127});
    check_colour(CL_RG, CL_HALF_FLOAT, reals, (cl_half[]){0x3400, 0xc200});
    check_colour(CL_RGBA, CL_FLOAT, reals, reals);
    check_colour(CL_RA, CL_SIGNED_INT16, (cl_int[]){-70000, 0, 0, 70000},
                 (cl_short[]){-32768, 32767});
    check_colour(CL_A, CL_UNSIGNED_INT8, (cl_uint[]){0, 0, 0, 300}, (cl_uchar[]){255});
    fesetround(FE_TONEAREST);
}

static cl_float sample_at(cl_kernel kernel, cl_bool normalised, cl_addressing_mode addressing,
                          cl_filter_mode filter, cl_float x)
{
    cl_sampler sampler =
        MADE(clCreateSampler(session.context, normalised, addressing, filter, &status));
    cl_mem buffer = session_buffer(&session, sizeof x, &x);
    SET_ARGUMENT(kernel, 1, sampler);
    SET_ARGUMENT(kernel, 2, buffer);
    session_launch(&session, kernel, 1, 1);
    session_read(&session, buffer, sizeof x, &x);
    assert_ok(clReleaseSampler(sampler) | clReleaseMemObject(buffer));
    return x;
}

TEST(samplers_reach_the_kernel)
{
    cl_kernel kernel = kernel_from(
        "kernel void k(read_only image2d_t image, sampler_t sampler, global float *x) {\n"
        "    *x = read_imagef(image, sampler, (float2)(*x, 0.5f)).x;\n"
        "}",
        "");
    cl_float pixels[] = {10, 20, 30, 40};
    const cl_image_format format = {CL_R, CL_FLOAT};
    cl_mem image = MADE(image_from(CL_MEM_COPY_HOST_PTR, format, plane(4, 1), pixels));
    cl_mem unreadable = MADE(image_from(CL_MEM_WRITE_ONLY, format, plane(4, 1), NULL));
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(cl_mem), &unreadable), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &image), CL_INVALID_SAMPLER);
    assert_int_equal(clSetKernelArg(kernel, 2, sizeof(cl_mem), &image), CL_INVALID_MEM_OBJECT);
    SET_ARGUMENT(kernel, 0, image);
    assert_true(sample_at(kernel, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_LINEAR, 1) == 15);
    assert_true(sample_at(kernel, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 9) == 0);
    assert_true(sample_at(kernel, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 9) == 40);
    assert_true(sample_at(kernel, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.3F) == 20);
    assert_true(sample_at(kernel, CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.3F) ==
                30);
    assert_ok(clReleaseKernel(kernel) | clReleaseMemObject(image) | clReleaseMemObject(unreadable));
}

TEST(a_plane_shares_the_bytes_of_its_buffer)
{
    enum { COLUMNS = 37, PITCH = 41, LINES = 3, BEFORE = 32, ALL = BEFORE + PITCH * LINES };
    const cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
    cl_uint pixels[ALL];
    for (cl_uint i = 0; i < ALL; i++)
        pixels[i] = i;
    cl_mem whole = session_buffer(&session, sizeof pixels, pixels);
    cl_buffer_region region = {BEFORE * sizeof *pixels, (ALL - BEFORE) * sizeof *pixels};
    cl_image_desc description = plane(COLUMNS, LINES + 1);
    description.buffer =
        MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    description.image_row_pitch = PITCH * sizeof *pixels;
    assert_refused(image_from(0, format, description, NULL), CL_INVALID_IMAGE_SIZE);
    description.image_height = LINES;
    assert_refused(image_from(CL_MEM_USE_HOST_PTR, format, description, pixels), CL_INVALID_VALUE);
    cl_image_desc crooked = description;
    crooked.image_row_pitch--;
    assert_refused(image_from(0, format, crooked, NULL), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    cl_mem image = MADE(image_from(0, format, description, NULL));
    assert_ptr_equal(INFO(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER), description.buffer);
    assert_int_equal(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ROW_PITCH),
                     description.image_row_pitch);
    assert_ok(clReleaseMemObject(description.buffer));
    cl_kernel kernel = kernel_from("kernel void k(read_write image2d_t image) {\n"
                                   "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
                                   "    write_imageui(image, at, read_imageui(image, at) * 2);\n"
                                   "}",
                                   "-cl-std=CL3.0");
    SET_ARGUMENT(kernel, 0, image);
    assert_ok(clEnqueueNDRangeKernel(session.queue, kernel, 2, NULL, SIZES(COLUMNS, LINES), NULL,
                                     NO_EVENTS));
    for (cl_uint i = BEFORE; i < ALL; i++)
        pixels[i] *= (i - BEFORE) % PITCH < COLUMNS ? 2 : 1;
    assert_buffer_holds(whole, pixels, sizeof pixels);
    assert_ok(clReleaseKernel(kernel) | clReleaseMemObject(image) | clReleaseMemObject(whole));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creation_checks_its_arguments),
        cmocka_unit_test(regions_of_each_type_are_found),
        cmocka_unit_test(colours_saturate_and_round_to_nearest_in_any_mode),
        cmocka_unit_test(samplers_reach_the_kernel),
        cmocka_unit_test(a_plane_shares_the_bytes_of_its_buffer),
    };
    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
