/* The formats of pixels: which there are, their sizes, and how a colour is stored. */
#pragma once

#include <CL/cl.h>
#include <stddef.h>

enum { MAX_PIXEL_BYTES = 16 };

/* Gives CL_INVALID_IMAGE_FORMAT_DESCRIPTOR for a format that OpenCL does not have, and
 * CL_IMAGE_FORMAT_NOT_SUPPORTED for one that kernels here cannot use. */
cl_int image_format_check(const cl_image_format *format);

/* These two take a supported format. */
size_t image_format_pixel_bytes(cl_image_format format);

/* `colour` is four floats, ints or unsigned ints, as the channel type asks. */
void image_format_encode(cl_image_format format, const void *colour, void *pixel);
