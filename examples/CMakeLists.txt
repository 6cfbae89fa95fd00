# Builds the examples against an installed libdbcsr_acc:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(dbcsr_acc_examples C)

find_package(dbcsr_acc 0.1 REQUIRED)
set(LINKAGE shared CACHE STRING "shared or static")

add_executable(stack stack.c)
target_link_libraries(stack PRIVATE dbcsr_acc::${LINKAGE})

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  find_package(OpenMP REQUIRED COMPONENTS Fortran)
  add_executable(block_sparse block_sparse.f90 "${dbcsr_acc_FORTRAN_SOURCE}")
  target_link_libraries(block_sparse PRIVATE dbcsr_acc::${LINKAGE} OpenMP::OpenMP_Fortran)
  add_executable(purification purification.f90 "${dbcsr_acc_SPARSE_FORTRAN_SOURCE}")
  target_link_libraries(purification PRIVATE dbcsr_acc::${LINKAGE})
endif()
