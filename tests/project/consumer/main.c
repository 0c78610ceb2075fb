#include <clscope.h>
#include <stdio.h>

int main(void)
{
    clscope_mark("start");
    puts("ran without clscope");
    return 0;
}
