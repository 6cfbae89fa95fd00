/* What HIP adds to prelude_cuda.h. */
#define team_uniform(value) (value)

#if MATRIX_UNIT == MATRIX_MFMA
FUNCTION void mfma_16x16x4(double* sums, double a, double b) {
  typedef double vector_t __attribute__((ext_vector_type(4)));
  vector_t vector = {sums[0], sums[1], sums[2], sums[3]};
  vector = __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, vector, 0, 0, 0);
  for (int i = 0; i < 4; i++) sums[i] = vector[i];
}
#endif
