/* Does a round, changes its surroundings as its arguments say, and then makes many more calls. */
#include "tests/layer/clients/work.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 100000, THREADS = 4, NOBODY = 65534, MOST_FILES = 1024 };

static struct work work;
static int own_file = -1;

static void start(void)
{
    work = work_open(0);
    work_round(&work);
}

static void *make_calls(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        SET_ARGUMENT(work.kernel, 0, work.buffer);
    return unused;
}

static void calls(void)
{
    make_calls(NULL);
}

static void threads(void)
{
    pthread_t ids[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, make_calls, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static void rounds(void)
{
    for (int i = 0; i < 5000; i++)
        work_round(&work);
}

static void drop_privileges(void)
{
    CHECK(setgid(NOBODY) || setuid(NOBODY));
}

static void change_root(void)
{
    CHECK(chroot(".") || chdir("/"));
}

static void fill_table(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static void close_all(void)
{
    closefrom(3);
}

static void close_each(void)
{
    for (int number = 3; number < MOST_FILES; number++)
        close(number);
}

/* Every number that the layer might have had now stands for a file of the program's. */
static void reuse_numbers(void)
{
    closefrom(3);
    own_file = open("own", O_RDWR | O_CREAT, 0600);
    for (int number = own_file + 1; number < MOST_FILES; number++)
        if (number > MOST_FILES - 32)
            dup2(own_file, number);
}

static void fork_worker(void)
{
    if (fork() == 0) {
        SET_ARGUMENT(work.kernel, 0, work.buffer);
        _exit(0);
    }
    wait(NULL);
}

static void await_line(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

int main(int count, char **words)
{
    static const struct scenario steps[] = {
        {"start", start},
        {"calls", calls},
        {"threads", threads},
        {"rounds", rounds},
        {"setuid", drop_privileges},
        {"chroot", change_root},
        {"fill-table", fill_table},
        {"closefrom", close_all},
        {"close-each", close_each},
        {"reuse", reuse_numbers},
        {"fork", fork_worker},
        {"await", await_line},
        {0},
    };
    for (int i = 0; i + 1 < count; i++)
        CHECK(scenario_run(steps, (char *[]){words[0], words[i + 1], NULL}));
    return own_file >= 0 && lseek(own_file, 0, SEEK_END) != 0;
}
