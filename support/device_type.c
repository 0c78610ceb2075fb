#include "support/device_type.h"

#include "support/choice.h"

#include <pthread.h>

const char *const device_type_choices[] = {"cpu", "gpu", NULL};

static int choice;

static void read_choice(void)
{
    choice = choice_from_environment(DEVICE_TYPE_VARIABLE, device_type_choices);
}

bool device_type_is_valid(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_choice);
    return choice >= 0;
}

bool device_type_is_gpu(void)
{
    return device_type_is_valid() && choice == DEVICE_TYPE_GPU;
}
