add_library(tracepoints INTERFACE)
target_link_libraries(tracepoints INTERFACE support)
