/* Uneven groups: a point inside the set takes every step, and most others take a few. */
kernel void mandelbrot(global float *image, float2 centre, float span, int max_steps)
{
    int x = get_global_id(0), y = get_global_id(1);
    int size = get_global_size(0);
    float cx = centre.x + span * ((float)x / size - 0.5f);
    float cy = centre.y + span * ((float)y / size - 0.5f);
    float zx = 0, zy = 0;
    int steps = 0;
    while (steps < max_steps && zx * zx + zy * zy < 4) {
        float next = zx * zx - zy * zy + cx;
        zy = 2 * zx * zy + cy;
        zx = next;
        steps++;
    }
    image[y * size + x] = (float)steps / max_steps;
}

/* Even groups: each pixel becomes the mean of the rows around it. */
kernel void blur(global const float *image, global float *blurred, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    int size = get_global_size(0);
    float sum = 0;
    for (int row = y - radius; row <= y + radius; row++)
        sum += image[clamp(row, 0, size - 1) * size + x];
    blurred[y * size + x] = sum / (2 * radius + 1);
}

/* Short groups with barriers: each adds up its pixels in local memory. */
kernel void brightness(global const float *image, global float *sums, local float *partial)
{
    int item = get_local_id(0);
    partial[item] = image[get_global_id(0)];
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            partial[item] += partial[item + step];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
