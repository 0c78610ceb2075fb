/* Uses all of clscope.h. It is built as strict C99 and as strict C++11. */
#include "include/clscope.h"
#include "tests/layer/clients/work.h"

int main(void)
{
    clscope_mark("before OpenCL");
    clscope_range_end();
    struct work work = work_open(0);

    char name[] = "outer";
    clscope_range_begin(name);
    name[0] = 'X';
    clscope_range_begin("inner");
    work_round(&work);
    clscope_range_end();
    clscope_range_end();

    clscope_pause();
    clscope_mark("unseen");
    work_round(&work);
    work_round(&work);
    clscope_resume();

    work_round(&work);
    work_close(&work);
    return 0;
}
