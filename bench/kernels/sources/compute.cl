kernel void attract(global const float4 *bodies, global float4 *accelerations, int n)
{
    float4 me = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 apart = other.xyz - me.xyz;
        float inverse = rsqrt(dot(apart, apart) + 0.01f);
        sum += apart * (other.w * inverse * inverse * inverse);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0);
}

float normal_share(float d)
{
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series =
        k * (0.31938153f +
             k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

kernel void price_options(global const float *prices, global const float *strikes,
                          global const float *terms, global float *calls, global float *puts)
{
    const float rate = 0.02f, volatility = 0.3f;
    int i = get_global_id(0);
    float price = 5 + 25 * prices[i], strike = 1 + 99 * strikes[i], years = 0.25f + 9 * terms[i];
    float spread = volatility * sqrt(years);
    float d = (log(price / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    float discounted = strike * exp(-rate * years);
    float first = normal_share(d), second = normal_share(d - spread);
    calls[i] = price * first - discounted * second;
    puts[i] = discounted * (1 - second) - price * (1 - first);
}

kernel void mandelbrot(global uint *counts, int width, int height, int limit)
{
    int column = get_global_id(0), row = get_global_id(1), count = 0;
    float cx = 3.0f * column / width - 2, cy = 2.0f * row / height - 1, x = 0, y = 0;
    while (x * x + y * y <= 4 && count < limit) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        count++;
    }
    counts[row * width + column] = count;
}

kernel void collatz(global uint *steps)
{
    ulong n = get_global_id(0) + 1;
    uint count = 0;
    for (; n != 1; count++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}

#define RIGHT(x, n) rotate(x, 32U - n)

kernel void sha256(global const uint *blocks, constant uint *constants, global uint *digests)
{
    uint i = get_global_id(0), w[64], s[8];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[i * 16 + t];
    for (int t = 16; t < 64; t++)
        w[t] = w[t - 16] + w[t - 7] +
               (RIGHT(w[t - 15], 7) ^ RIGHT(w[t - 15], 18) ^ w[t - 15] >> 3) +
               (RIGHT(w[t - 2], 17) ^ RIGHT(w[t - 2], 19) ^ w[t - 2] >> 10);
    for (int j = 0; j < 8; j++)
        s[j] = constants[j];
    for (int t = 0; t < 64; t++) {
        uint first = s[7] + (RIGHT(s[4], 6) ^ RIGHT(s[4], 11) ^ RIGHT(s[4], 25)) +
                     bitselect(s[6], s[5], s[4]) + constants[t] + w[t];
        uint second = (RIGHT(s[0], 2) ^ RIGHT(s[0], 13) ^ RIGHT(s[0], 22)) +
                      ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
        for (int j = 7; j > 0; j--)
            s[j] = s[j - 1];
        s[4] += first;
        s[0] = first + second;
    }
    for (int j = 0; j < 8; j++)
        digests[i * 8 + j] = s[j] + constants[j];
}

kernel void assign_clusters(global const float *points, global const float *centres,
                            global int *nearest, int n, int clusters, int features)
{
    int i = get_global_id(0), best = 0;
    if (i >= n)
        return;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float apart = points[i * features + f] - centres[c * features + f];
            distance += apart * apart;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
