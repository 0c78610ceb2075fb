/* The schema in LTTng-UST's terms. The build defines PROVIDER as a provider's name, and also
 * OURS_ followed by that name. */
#pragma once

#include "tracepoints/entry_points.h"
#include "tracepoints/lttng_sink.h"

// clang-format off
/* A defined marker starts with an extra comma, which shifts the default out of the way. */
#define SECOND_OF(first, second, ...) second
#define CHOOSE(marker, otherwise) SECOND_OF(marker, otherwise, ~)
#define IGNORE(...)
#define IF_OURS(provider, macro) CHOOSE(OURS_##provider(macro), IGNORE)

#define LTTNG_INTEGER(type, name) lttng_ust_field_integer(FIELD_TYPE_##type, name, event->name)
#define LTTNG_LABELLED(type, name) LTTNG_ENUMERATION(PROVIDER, type, name)
#define LTTNG_ENUMERATION(provider, type, name) \
    lttng_ust_field_enum(provider, name, FIELD_TYPE_##type, name, event->name)
#define LABELS_function ~, LTTNG_LABELLED
#define LABELS_direction ~, LTTNG_LABELLED

#define LTTNG_U8(name) CHOOSE(LABELS_##name, LTTNG_INTEGER)(U8, name)
#define LTTNG_U16(name) CHOOSE(LABELS_##name, LTTNG_INTEGER)(U16, name)
#define LTTNG_U32(name) LTTNG_INTEGER(U32, name)
#define LTTNG_U64(name) LTTNG_INTEGER(U64, name)
#define LTTNG_I32(name) LTTNG_INTEGER(I32, name)
#define LTTNG_TIME(name) LTTNG_INTEGER(TIME, name)
#define LTTNG_TEXT(name) lttng_ust_field_string(name, event->name)
#define LTTNG_BYTES(name) \
    lttng_ust_field_sequence_hex(uint8_t, name, event->name.data, uint32_t, event->name.size)
#define LTTNG_WORDS(name) \
    lttng_ust_field_sequence(uint64_t, name, event->name.items, uint32_t, event->name.count)
#define LTTNG_FIELD(type, name) LTTNG_##type(name)
#define LTTNG_WRITER_FIELD(name) lttng_ust_field_integer(uint32_t, writer_##name, writer->name)

#define DECLARE_TRACEPOINT(provider, name) \
    LTTNG_UST_TRACEPOINT_EVENT(provider, name, \
        LTTNG_UST_TP_ARGS(const struct event_writer *, writer, const struct name##_event *, event), \
        LTTNG_UST_TP_FIELDS(FIELDS_##name(LTTNG_FIELD) WRITER_FIELDS(LTTNG_WRITER_FIELD)))
#define DECLARE_TRACEPOINT_IF_OURS(provider, name) \
    IF_OURS(provider, DECLARE_TRACEPOINT)(provider, name)

#define FUNCTION_LABEL(name, ...) lttng_ust_field_enum_value(#name, FUNCTION_##name)
#define DIRECTION_LABEL(name) lttng_ust_field_enum_value(#name, TRANSFER_##name)
#define DECLARE_ENUMERATIONS(provider) \
    LTTNG_UST_TRACEPOINT_ENUM(provider, function, \
        LTTNG_UST_TP_ENUM_VALUES(ENTRY_POINTS(FUNCTION_LABEL, FUNCTION_LABEL))) \
    LTTNG_UST_TRACEPOINT_ENUM(provider, direction, \
        LTTNG_UST_TP_ENUM_VALUES(TRANSFER_DIRECTIONS(DIRECTION_LABEL)))
// clang-format on
