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

cl_int answer_names(const struct query *query, const cl_name_version *list)
{
    size_t size = 1;
    for (const cl_name_version *item = list; item->name[0]; item++)
        size += (item != list) + strlen(item->name);
    cl_int status = answer_size(query, size);
    if (status != CL_SUCCESS || !query->value)
        return status;

    char *end = query->value;
    *end = '\0';
    for (const cl_name_version *item = list; item->name[0]; item++)
        end = stpcpy(stpcpy(end, item != list ? " " : ""), item->name);
    return CL_SUCCESS;
}

cl_int answer_names_with_versions(const struct query *query, const cl_name_version *list)
{
    size_t count = 0;
    while (list[count].name[0])
        count++;
    return answer_bytes(query, list, count * sizeof *list);
}
