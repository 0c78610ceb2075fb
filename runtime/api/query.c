#include "runtime/api/query.h"

#include <string.h>

cl_int answer_size(const struct query *query, size_t size)
{
    if (query->value && query->capacity < size)
        return CL_INVALID_VALUE;
    if (query->size)
        *query->size = size;
    return CL_SUCCESS;
}

cl_int answer_bytes(const struct query *query, const void *data, size_t size)
{
    cl_int status = answer_size(query, size);
    if (status == CL_SUCCESS && query->value && size)
        memcpy(query->value, data, size);
    return status;
}

cl_int answer_text(const struct query *query, const char *text)
{
    return answer_bytes(query, text ? text : "", text ? strlen(text) + 1 : 1);
}

cl_int answer_joined(const struct query *query, const void *list,
                     const char *(*name_at)(const void *list, size_t index), const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; name_at(list, i); i++)
        size += (i ? strlen(separator) : 0) + strlen(name_at(list, i));
    cl_int status = answer_size(query, size);
    if (status != CL_SUCCESS || !query->value)
        return status;

    char *end = query->value;
    *end = '\0';
    for (size_t i = 0; name_at(list, i); i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), name_at(list, i));
    return CL_SUCCESS;
}

static const char *listed_name(const void *list, size_t index)
{
    const cl_name_version *item = (const cl_name_version *)list + index;
    return item->name[0] ? item->name : NULL;
}

cl_int answer_names(const struct query *query, const cl_name_version *list)
{
    return answer_joined(query, list, listed_name, " ");
}

cl_int answer_names_with_versions(const struct query *query, const cl_name_version *list)
{
    size_t count = 0;
    while (list[count].name[0])
        count++;
    return answer_bytes(query, list, count * sizeof *list);
}
