kernel void jacobi(global const float *in, global float *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        out[i] = in[i];
    else
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

kernel void heat(global const double *in, global double *out, int nx, int ny, int nz)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1)
        return;
    int i = (z * ny + y) * nx + x;
    double around =
        in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny];
    out[i] = in[i] + 0.1 * (around - 6 * in[i]);
}

kernel void convolve(global const float *in, constant float *filter, global float *out, int width,
                     int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
            sum +=
                in[row * width + column] * filter[(dy + radius) * (2 * radius + 1) + dx + radius];
        }
    }
    out[y * width + x] = sum;
}

kernel void sobel(global const uchar *in, global uchar *out, uint width, uint height)
{
    uint i = get_global_id(0), x = i % width, y = i / width;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        global const uchar *above = in + (y - 1) * width + x, *row = above + width,
                           *below = row + width;
        int across = above[1] + 2 * row[1] + below[1] - above[-1] - 2 * row[-1] - below[-1];
        int down = below[-1] + 2 * below[0] + below[1] - above[-1] - 2 * above[0] - above[1];
        out[i] = min(abs(across) + abs(down), 255U);
    }
}

kernel void blur_image(read_only image2d_t image, global float4 *out)
{
    const sampler_t sampler =
        CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += read_imagef(image, sampler, place + (int2)(dx, dy));
    out[place.y * get_image_width(image) + place.x] = sum / 9;
}
