/* Turns the CTF events of clscope's providers into ours. Events and fields are matched by name:
 * unknown ones are skipped, and missing ones are left blank. */
#pragma once

#include "tracepoints/lttng_sink.h"
#include "viewer-export/read/source.h"

#include <babeltrace2/babeltrace.h>

struct ctf_decoder;

/* A decoder serves one graph. */
struct ctf_decoder *ctf_decoder_create(bool only_descriptions);
void ctf_decoder_destroy(struct ctf_decoder *decoder);

/* Gives NULL for others' events, for pieces, and for those that the decoder was not made for. The
 * result lasts as long as the CTF event, and until the next call. */
struct event *ctf_decode(struct ctf_decoder *decoder, const bt_event *ctf,
                         struct event_writer *writer);
