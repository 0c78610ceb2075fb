/* Polls a number of events in turn, a number of times, and ends in the way that it is told.
 *
 * usage: polling EVENTS ROUNDS return|flush|kill|thread|leave-thread */
#include "tests/layer/clients/work.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_EVENTS = 1024 };

static struct work work;
static cl_event events[MAX_EVENTS];
static long event_count, rounds;
static bool flushes, goes_on;
static atomic_bool has_polled;

static void *poll_events(void *unused)
{
    cl_int status;
    for (long round = 0; round < rounds || goes_on; round++) {
        for (long i = 0; i < event_count; i++)
            CHECK(clGetEventInfo(events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                 &status, NULL));
        if (flushes)
            CHECK(clFlush(work.session.queue));
        if (round == rounds)
            has_polled = true;
    }
    return unused;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    event_count = strtol(words[1], NULL, 10) % MAX_EVENTS;
    rounds = strtol(words[2], NULL, 10);
    flushes = strcmp(words[3], "flush") == 0;
    goes_on = strcmp(words[3], "leave-thread") == 0;
    work = work_open(0);
    for (long i = 0; i < event_count; i++)
        events[i] = clCreateUserEvent(work.session.context, NULL);

    pthread_t thread;
    if (!strstr(words[3], "thread"))
        poll_events(NULL);
    else if (pthread_create(&thread, NULL, poll_events, NULL) == 0 && !goes_on)
        pthread_join(thread, NULL);
    while (goes_on && !has_polled)
        usleep(1000);
    if (strcmp(words[3], "kill") == 0)
        raise(SIGKILL);
    return 0;
}
