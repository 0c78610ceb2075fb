# test_install.py builds this against the installed tree. It is here for the warnings and linters.
add_library(project_consumer OBJECT consumer/main.c)
target_include_directories(project_consumer PRIVATE ${PROJECT_SOURCE_DIR}/include)
