/* The functions that doubles compute in a way of their own. */

BINARY(fmod, modulo_from_remainder(x, y))

BUILTIN double pown(double x, int n)
{
    return pow(x, (double)n);
}
