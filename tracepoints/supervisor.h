/* How a process tells `clscope run` that it could not record, when it cannot reach the ledger
 * either, as after starting under another user. It sends a datagram to a socket of the abstract
 * namespace, for which it needs no permission. */
#pragma once

#include "tracepoints/ledger.h"

#define SUPERVISOR_VARIABLE "CLSCOPE_SUPERVISOR"

struct supervisor {
    int socket;
    /* The variable's value: the socket's name, then a secret that other users cannot see. */
    char address[33];
};

/* Returns false with errno set on failure. */
bool supervisor_open(struct supervisor *supervisor);

/* Closes it, and adds what it was told to the ledger's counts. */
void supervisor_close(struct supervisor *supervisor, struct ledger *ledger);

/* Notes the variable, which the program may later remove. */
void supervisor_find(void);
void supervisor_tell(uint64_t unrecorded_processes, uint64_t lost_events);
