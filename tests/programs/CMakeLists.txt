# Clients of other people's libraries. They run uninstrumented, and Boost.Compute is slow to build.
if(CLSCOPE_SANITIZE)
    return()
endif()

find_path(BOOST_COMPUTE_INCLUDE boost/compute.hpp)
if(BOOST_COMPUTE_INCLUDE)
    clscope_client(programs_boost_sort boost_sort boost_sort.cpp)
    target_compile_options(programs_boost_sort PRIVATE -O0 -g0)
endif()

find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_LIBRARY)
    clscope_client(programs_clblast_sgemm clblast_sgemm clblast_sgemm.c)
    target_link_libraries(programs_clblast_sgemm PRIVATE ${CLBLAST_LIBRARY})
endif()
