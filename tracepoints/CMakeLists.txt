add_library(tracepoints STATIC clock.c entry_points.c schema.c timebase.c)
target_link_libraries(tracepoints PUBLIC support)
