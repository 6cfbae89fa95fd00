# Like CP2K, this knows of DBCSR only.
cmake_minimum_required(VERSION 3.19)
project(cp2k C)

find_package(DBCSR REQUIRED)
add_executable(cp2k main.c)
target_link_libraries(cp2k PRIVATE DBCSR::dbcsr)
install(TARGETS cp2k)
