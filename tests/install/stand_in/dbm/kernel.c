/* As in libcp2k, the kernel has an object of its own, and its caller is in the same library. */
void dbm_multiply_gpu_launch_kernel(void) {}
