/* Takes the place of libxsmm.c in a build without LIBXSMM. */
#include "backend/cpu/cpu.h"

void product_use_libxsmm(block_kernel_t* product, type_t type) { (void)product, (void)type; }
