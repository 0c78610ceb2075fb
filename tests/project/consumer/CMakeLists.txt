# A user's project, which test_install.py builds against the installed tree.
cmake_minimum_required(VERSION 3.25)
project(consumer C)

find_package(clscope 0.1 REQUIRED)
add_executable(through_package main.c)
target_link_libraries(through_package PRIVATE clscope::clscope)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLSCOPE REQUIRED IMPORTED_TARGET clscope)
add_executable(through_pkg_config main.c)
target_link_libraries(through_pkg_config PRIVATE PkgConfig::CLSCOPE)
