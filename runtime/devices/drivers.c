/* The two drivers. `basic` is a pool of one worker that takes each launch whole, and `pthread` is
 * `basic` with the pool that the settings ask for. */
#include "runtime/devices/describe.h"
#include "runtime/devices/pool.h"
#include "runtime/devices/processor.h"
#include "runtime/devices/sampling/sampler.h"
#include "runtime/devices/submit.h"
#include "runtime/devices/this_thread.h"
#include "support/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct device {
    struct driver driver;
    char name[192];
    struct pool_settings settings;
    uint32_t first_worker_id;
    struct pool *_Atomic pool; /* made for the first job, and again after a fork */
};

enum { BASIC, PTHREAD, DRIVER_COUNT };

static struct device devices[DRIVER_COUNT];
static const struct driver *selected[DRIVER_COUNT + 1];
static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static struct pool *device_pool(struct device *device)
{
    struct pool *pool = atomic_load(&device->pool);
    if (LIKELY(pool))
        return pool;
    pthread_mutex_lock(&creation_lock);
    if (!device->pool)
        device->pool = pool_create(device->driver.name, &device->settings,
                                   processor_topology()->xml, device->first_worker_id);
    pthread_mutex_unlock(&creation_lock);
    return device->pool;
}

static void submit_to(struct device *device, struct job *job, bool caller_waits)
{
    struct pool *pool = device_pool(device);
    if (pool)
        pool_submit(pool, job, caller_waits);
    else
        job_finish(job, CL_OUT_OF_HOST_MEMORY);
}

static const char *basic_name(void)
{
    return devices[BASIC].name;
}

static unsigned basic_worker_count(void)
{
    return 1;
}

static void basic_submit(struct job *job, bool caller_waits)
{
    submit_to(&devices[BASIC], job, caller_waits);
}

static void basic_wait(atomic_int *word, int target)
{
    pool_wait(device_pool(&devices[BASIC]), word, target);
}

static const char *pthread_name(void)
{
    return devices[PTHREAD].name;
}

static unsigned pthread_worker_count(void)
{
    return devices[PTHREAD].settings.cores.count;
}

static void pthread_submit(struct job *job, bool caller_waits)
{
    submit_to(&devices[PTHREAD], job, caller_waits);
}

static void pthread_wait(atomic_int *word, int target)
{
    pool_wait(device_pool(&devices[PTHREAD]), word, target);
}

static void set_up_basic(struct device *device)
{
    device->driver = (struct driver){
        .name = driver_choices[BASIC],
        .device_name = basic_name,
        .worker_count = basic_worker_count,
        .submit = basic_submit,
        .wait = basic_wait,
        .wake = pool_wake,
    };
    device->settings.scheduler.policy = POLICY_STATIC;
    device->settings.cores.count = 1;
    device->settings.cores.cores[0] = (struct core){CORE_UNIFORM, -1, 1};
}

static bool set_up_pthread(struct device *device, const struct topology *topology)
{
    device->driver = devices[BASIC].driver;
    device->driver.name = driver_choices[PTHREAD];
    device->driver.vectorises = true;
    device->driver.device_name = pthread_name;
    device->driver.worker_count = pthread_worker_count;
    device->driver.submit = pthread_submit;
    device->driver.wait = pthread_wait;
    return pool_settings_read(topology, NULL, NULL, &device->settings);
}

/* The child has none of the parent's threads, and its copy of a pool may be in mid-change. */
static void forget_threads(void)
{
    creation_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < DRIVER_COUNT; i++)
        devices[i].pool = NULL;
    this_thread = (struct this_thread){0};
    describe_after_fork();
    sampler_after_fork();
}

static void select_device(int index, unsigned *count)
{
    struct device *device = &devices[index];
    if (device->name[0])
        return;
    const struct identity *identity = &processor_topology()->identity;
    snprintf(device->name, sizeof device->name, "%s-%s-%s", index == BASIC ? "basic" : "cpu",
             identity->microarchitecture, identity->model);
    device->first_worker_id = *count ? selected[0]->worker_count() : 0;
    selected[(*count)++] = &device->driver;
}

static bool select_listed(const char *list)
{
    unsigned count = 0;
    for (char word[MAX_WORD_BYTES]; list_next_word(&list, word);) {
        int index = choice_find("CLSCOPE_DEVICES", word, driver_choices);
        if (index < 0)
            return false;
        select_device(index, &count);
    }
    if (!count)
        select_device(PTHREAD, &count);
    return true;
}

static void select_drivers(void)
{
    const struct topology *topology = processor_topology();
    const char *list = getenv("CLSCOPE_DEVICES");
    set_up_basic(&devices[BASIC]);
    if (!topology || !sampler_configure() || !set_up_pthread(&devices[PTHREAD], topology) ||
        !select_listed(list) || pthread_atfork(NULL, NULL, forget_threads) != 0)
        selected[0] = NULL;
}

const struct driver *const *drivers_selected(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, select_drivers);
    return selected;
}
