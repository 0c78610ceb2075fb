#include "runtime/build/guess.h"

#include "runtime/build/compile.h"

#include <errno.h>

/* How many guesses of each kind may be unconfirmed by a launch, at first. Programs create many
 * kernels that they never launch, but seldom set the arguments of one. */
static const unsigned allowances[] = {[SIGN_WEAK] = 2, [SIGN_STRONG] = 16};

/* One more is allowed for each so many kernels that are launched and had to be compiled. */
enum { KERNELS_FOR_GUESS = 8 };

static atomic_uint unconfirmed[SIGN_STRONG + 1], compiled_kernels;

static void withdraw_guess(struct variant *variant)
{
    enum launch_sign sign = atomic_exchange(&variant->guess, SIGN_NONE);
    if (sign != SIGN_NONE)
        unconfirmed[sign]--;
}

void guess_launch(struct kernel_set *set, size_t index, enum launch_sign sign)
{
    struct variant *variant = &set->slots[index].generic;
    /* What earlier runs did not launch, this one is not likely to. */
    if (variant->result || variant->task.state != TASK_IDLE ||
        (sign == SIGN_WEAK && !set->is_new) ||
        unconfirmed[sign] >= allowances[sign] + compiled_kernels / KERNELS_FOR_GUESS)
        return;
    int saved_errno = errno;
    enum launch_sign none = SIGN_NONE;
    if ((set->is_new || !compile_has_entry(variant_key(variant))) &&
        atomic_compare_exchange_strong(&variant->guess, &none, sign)) {
        unconfirmed[sign]++;
        if (!compile_task_submit(&variant->task, COMPILE_AHEAD, NULL))
            withdraw_guess(variant);
    }
    errno = saved_errno;
}

void guess_learn(struct kernel_set *set, size_t index, bool missed)
{
    struct variant *variant = &set->slots[index].generic;
    if (!missed && variant->guess == SIGN_NONE)
        return;
    withdraw_guess(variant);
    compiled_kernels++;
    /* A program that has launched three kernels in their source's order tends to go on so. */
    if (index >= 2 && index + 1 < set->count && set->slots[index - 1].generic.was_sought &&
        set->slots[index - 2].generic.was_sought)
        guess_launch(set, index + 1, SIGN_WEAK);
}
