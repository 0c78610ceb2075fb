if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(
    _GNU_SOURCE
    CLSCOPE_VERSION="${PROJECT_VERSION}"
    CL_TARGET_OPENCL_VERSION=300
    CL_USE_DEPRECATED_OPENCL_1_0_APIS
    CL_USE_DEPRECATED_OPENCL_1_1_APIS
    CL_USE_DEPRECATED_OPENCL_1_2_APIS
    CL_USE_DEPRECATED_OPENCL_2_2_APIS)
add_compile_options(
    -Wall -Wextra -Wshadow -Wundef -Wformat=2 -Wvla -Wpointer-arith -Wwrite-strings
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    -ffunction-sections)
add_link_options(-Wl,--gc-sections,--as-needed)

if(CLSCOPE_STRICT)
    add_compile_options(-Werror)
endif()
if(CLSCOPE_SANITIZE)
    add_compile_options(
        -fsanitize=${CLSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${CLSCOPE_SANITIZE})
endif()
