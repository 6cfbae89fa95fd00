cmake_minimum_required(VERSION 3.16)
project(cp2k C)

find_package(dbcsr_acc REQUIRED)
add_library(libcp2k kernel.c multiply.c)
add_executable(cp2k main.c)
target_link_libraries(cp2k PRIVATE libcp2k dbcsr_acc::dbm_${LINKAGE})
