/* Images are plain rows of pixels. Their commands see each as a box of three dimensions, in which
 * an array's layers follow the image's own dimensions. */
#pragma once

#include "runtime/api/transfer.h"

static inline bool image_type_is_valid(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/* Whether it has a slice pitch. */
static inline bool image_has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

static inline cl_image_format image_format_of(cl_mem image)
{
    return (cl_image_format){image->image.channel_order, image->image.channel_type};
}

/* Finds a region of pixels. Returns false unless it is inside the image and not empty. */
bool image_place(cl_mem image, const size_t *origin, const size_t *region, struct place *place);

/* Lays out `extent` (bytes, rows, slices) of an image of this type in the host's memory, with the
 * program's pitches, where 0 means no gaps. Returns false if they are too small. */
bool image_place_in_host(cl_mem_object_type type, const size_t extent[3], const void *start,
                         size_t row_pitch, size_t slice_pitch, struct place *place);
