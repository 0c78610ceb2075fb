kernel void first(global const float *in, global float *out)
{
    int i = get_global_id(0);
    float x = in[i], sine = sin(x), cosine = cos(x);
    out[i] = sqrt(sine * sine + cosine * cosine) * exp(log(x + 1.0f)) / pow(2.0f, x);
}
