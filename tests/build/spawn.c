#include "support/spawn.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static volatile sig_atomic_t notices;

static void count_notice(void)
{
    notices++;
}

static void count_signal(int number)
{
    (void)number;
    notices++;
}

static struct child *start_shell(const char *script, int output)
{
    struct child *child =
        child_start((const char *[]){"/bin/sh", "-c", script, NULL}, (int[]){-1, output, -1});
    assert_non_null(child);
    return child;
}

static void assert_prints(const char *script, const char *expected)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct child *child = start_shell(script, ends[1]);
    close(ends[1]);
    char *output = read_all(ends[0], NULL);
    close(ends[0]);
    child_wait(child);
    assert_string_equal(output, expected);
    free(output);
}

/* An emulator cannot clone the go-between, and then children are in plain sight. */
static void skip_if_emulated(void)
{
    if (getenv("QEMU_LD_PREFIX"))
        skip();
}

static void gives_the_environment_and_output(void **state)
{
    (void)state;
    setenv("WORD", "given", 1);
    setenv("LD_PRELOAD", "libc.so.6", 1);
    assert_prints("echo $WORD$LD_PRELOAD; cat", "given\n");
}

static void passes_on_no_other_descriptor(void **state)
{
    (void)state;
    assert_int_equal(dup2(STDERR_FILENO, 9), 9);
    assert_prints("[ -e /proc/$$/fd/9 ] || echo closed", "closed\n");
    close(9);
}

static void goes_unnoticed(void **state)
{
    (void)state;
    skip_if_emulated();
    signal(SIGCHLD, count_signal);
    pthread_atfork(count_notice, count_notice, NULL);
    struct child *child = start_shell("exit 7", -1);
    assert_int_equal(wait(NULL), -1);
    assert_int_equal(errno, ECHILD);
    int status = child_wait(child);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(WEXITSTATUS(status), 7);
    assert_int_equal(notices, 0);
}

static void keeps_the_status_when_sigchld_is_ignored(void **state)
{
    (void)state;
    skip_if_emulated();
    signal(SIGCHLD, SIG_IGN);
    int status = child_wait(start_shell("exit 3", -1));
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(WEXITSTATUS(status), 3);
}

static void restores_default_signal_actions(void **state)
{
    (void)state;
    signal(SIGTERM, SIG_IGN);
    int status = child_wait(start_shell("kill -TERM $$", -1));
    signal(SIGTERM, SIG_DFL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static void kills_the_childs_children_too(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct child *child = start_shell("sleep 1000 & echo; wait", ends[1]);
    close(ends[1]);
    char byte;
    assert_int_equal(read(ends[0], &byte, 1), 1);
    child_kill(child);
    int status = child_wait(child);
    assert_int_equal(WTERMSIG(status), SIGKILL);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
}

static void reports_a_missing_program(void **state)
{
    (void)state;
    skip_if_emulated();
    assert_null(child_start((const char *[]){"/no/such/program", NULL}, (int[]){-1, -1, -1}));
    assert_int_equal(errno, ENOENT);
    assert_int_equal(waitpid(-1, NULL, __WALL | WNOHANG), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_environment_and_output),
        cmocka_unit_test(passes_on_no_other_descriptor),
        cmocka_unit_test(goes_unnoticed),
        cmocka_unit_test(keeps_the_status_when_sigchld_is_ignored),
        cmocka_unit_test(restores_default_signal_actions),
        cmocka_unit_test(kills_the_childs_children_too),
        cmocka_unit_test(reports_a_missing_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
