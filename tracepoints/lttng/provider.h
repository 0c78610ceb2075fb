/* Declares the events of the one provider that PROVIDER names. LTTng-UST reads this file several
 * times over, with other meanings for its macros each time, so it has no guard. */
#include "tracepoints/lttng/fields.h"

#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER PROVIDER
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/lttng/provider.h"

#include <lttng/tracepoint.h>

DECLARE_ENUMERATIONS(PROVIDER)
EVENTS(DECLARE_TRACEPOINT_IF_OURS)

#include <lttng/tracepoint-event.h>
