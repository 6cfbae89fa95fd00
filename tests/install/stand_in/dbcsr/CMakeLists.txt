# What use_dbcsr_acc.cmake relies on in DBCSR's build: the names of the project and its target, and two options.
cmake_minimum_required(VERSION 3.19)
project(dbcsr C)

option(USE_OPENMP "" ON)
set(USE_ACCEL "" CACHE STRING "")

add_subdirectory(src)
