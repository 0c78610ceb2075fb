/* Does some work, and then ends in the way that its argument names. */
#include "tests/layer/clients/work.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct work work;
static char *own_path;

static void round_only(void)
{
    work = work_open(0);
    work_round(&work);
}

static void exit_during_launch(void)
{
    round_only();
    cl_kernel spin = session_kernel(work.program, "spin");
    /* The first launch has the driver compile the kernel, which it could not do while exiting. */
    SET_ARGUMENT(spin, 0, work.buffer);
    session_launch(&work.session, spin, 1, 1);
    CHECK(clFinish(work.session.queue));
    cl_mem zero = session_buffer(&work.session, sizeof(cl_int), &(cl_int){0});
    SET_ARGUMENT(spin, 0, zero);
    session_launch(&work.session, spin, 1, 1);
    CHECK(clFlush(work.session.queue));
    exit(3);
}

static void exit_at_once(void)
{
    round_only();
    _exit(4);
}

static void exit_quickly(void)
{
    round_only();
    quick_exit(4);
}

static void exit_by_system_call(void)
{
    round_only();
    syscall(SYS_exit_group, 4);
}

static void exit_with_command_pending(void)
{
    round_only();
    work_launch(&work, work.session.queue, clCreateUserEvent(work.session.context, NULL), NULL);
    _exit(4);
}

static void exec_other_program(void)
{
    round_only();
    execlp("sh", "sh", "-c", "exit 4", NULL);
}

static void exec_with_environment(void)
{
    round_only();
    execle("/bin/sh", "sh", "-c", "exit $STATUS", NULL, (const char *[]){"STATUS=4", NULL});
}

static void die(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    raise(number);
}

#define DYING(name, number) \
    static void name(void)  \
    {                       \
        round_only();       \
        die(number);        \
    }
DYING(abort_now, SIGABRT)
DYING(segfault, SIGSEGV)
DYING(killed, SIGKILL)

static void killed_after_failed_exec(void)
{
    work = work_open(0);
    execl("/absent", "absent", NULL);
    CHECK(errno != ENOENT);
    work_round(&work);
    die(SIGKILL);
}

static void await_signal(void)
{
    round_only();
    signal(SIGINT, SIG_DFL);
    puts("ready");
    fflush(stdout);
    pause();
}

/* The child inherits a pending command, which is not its to record. */
static void fork_child(void)
{
    round_only();
    cl_event gate = clCreateUserEvent(work.session.context, NULL);
    work_launch(&work, work.session.queue, gate, NULL);
    if (fork() == 0) {
        for (int i = 0; i < 7; i++)
            clGetDeviceInfo(work.session.device, CL_DEVICE_NAME, 0, NULL, &(size_t){0});
        _exit(0);
    }
    wait(NULL);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(work.session.queue));
    CHECK(clReleaseEvent(gate));
    work_close(&work);
}

/* The child makes no call, but runs the exit handlers. */
static void fork_idle_child(void)
{
    round_only();
    if (fork() == 0)
        exit(0);
    wait(NULL);
    work_close(&work);
}

static void fork_first(void)
{
    CHECK(clGetExtensionFunctionAddress("none") != NULL);
    if (fork() == 0)
        execl(own_path, own_path, "return", NULL);
    work_whole();
    wait(NULL);
}

static void exec_again(void)
{
    round_only();
    execl(own_path, own_path, "return", NULL);
}

static void use_exit_handler(void)
{
    round_only();
    atexit(work_whole);
}

/* The launches wait on a second queue, and the program only for the last, in each way it can. */
static cl_event launch_across_queues(void)
{
    work = work_open(CL_QUEUE_PROFILING_ENABLE);
    cl_command_queue other =
        clCreateCommandQueue(work.session.context, work.session.device, 0, NULL);
    cl_event before, last;
    for (int i = 0; i < WORK_LAUNCHES - 2; i++)
        work_launch(&work, other, NULL, NULL);
    work_launch(&work, other, NULL, &before);
    work_launch(&work, work.session.queue, before, &last);
    CHECK(clFlush(other));
    CHECK(clFlush(work.session.queue));
    return last;
}

static void killed_after_finish(void)
{
    launch_across_queues();
    CHECK(clFinish(work.session.queue));
    die(SIGKILL);
}

static void killed_after_wait(void)
{
    CHECK(clWaitForEvents(1, &(cl_event){launch_across_queues()}));
    die(SIGKILL);
}

static void killed_after_polling(void)
{
    cl_event last = launch_across_queues();
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(status ? 1000 : 0))
        CHECK(
            clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    die(SIGKILL);
}

static void die_in_callback(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    kill(getpid(), SIGKILL);
}

static void killed_in_callback(void)
{
    CHECK(clSetEventCallback(launch_across_queues(), CL_COMPLETE, die_in_callback, NULL));
    pause();
}

/* No file may grow for a while, as on a full disk. */
static void fill_disk(void)
{
    round_only();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, before.rlim_max});
    for (int i = 0; i < 100000; i++)
        SET_ARGUMENT(work.kernel, 0, work.buffer);
    /* Its description is lost, and has to be made good. */
    CHECK(clReleaseKernel(work.kernel));
    work.kernel = session_kernel(work.program, "decrement");
    setrlimit(RLIMIT_FSIZE, &before);
    usleep(100000);
    SET_ARGUMENT(work.kernel, 0, work.buffer);
    work_round(&work);
    work_close(&work);
}

/* As a daemon does. */
static void leave_surroundings(void)
{
    round_only();
    CHECK(chdir("/"));
    closefrom(3);
    for (int i = 0; i < 100000; i++)
        SET_ARGUMENT(work.kernel, 0, work.buffer);
    work_close(&work);
}

int main(int count, char **words)
{
    (void)count;
    own_path = words[0];
    static const struct scenario scenarios[] = {
        {"return", work_whole},
        {"exit-during-launch", exit_during_launch},
        {"_exit", exit_at_once},
        {"quick_exit", exit_quickly},
        {"system-call", exit_by_system_call},
        {"_exit-pending", exit_with_command_pending},
        {"exec-other", exec_other_program},
        {"execle", exec_with_environment},
        {"failed-exec", killed_after_failed_exec},
        {"abort", abort_now},
        {"segfault", segfault},
        {"kill", killed},
        {"await-signal", await_signal},
        {"fork", fork_child},
        {"fork-idle", fork_idle_child},
        {"fork-and-exec", fork_first},
        {"exec", exec_again},
        {"atexit", use_exit_handler},
        {"finish", killed_after_finish},
        {"wait", killed_after_wait},
        {"poll", killed_after_polling},
        {"callback", killed_in_callback},
        {"full-disk", fill_disk},
        {"daemon", leave_surroundings},
        {0},
    };
    return scenario_run(scenarios, words);
}
