#pragma once

#include <sys/types.h>

/* Closes the file of a child that has exited without doing so. A program that makes the system
 * call itself, as all Go programs do, passes by both the exit handlers and the layer's _exit. Only
 * its parent can tell that from a fatal signal. */
void exited_process_close_file(const char *directory, pid_t pid);
