/* Multiplies blocks of mixed sizes in memory, and on a stream, that the program got from CUDA itself.
 *   nvcc batch.cu -o batch $(pkg-config --cflags --libs dbcsr_acc) */
#include <cstdio>
#include <cstdlib>
#include <dbcsr_acc_ext.h>
#include <vector>

struct entry_t {
  int m, n, k, a, b, c;
};

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

static double* upload(const std::vector<double>& host, cudaStream_t stream) {
  double* device = nullptr;
  check(cudaMalloc(&device, host.size() * sizeof(double)));
  check(cudaMemcpyAsync(device, host.data(), host.size() * sizeof(double), cudaMemcpyHostToDevice, stream));
  return device;
}

int main() {
  /* The first and the last product add to the same block of C. Small integers make every sum exact. */
  const std::vector<entry_t> entries = {
      {13, 5, 23, 0, 0, 0}, {4, 9, 5, 299, 115, 65}, {13, 5, 9, 319, 160, 0}};
  const double alpha = -0.5;
  std::vector<double> a(436), b(205), c(101);
  for (size_t i = 0; i < a.size(); i++) a[i] = i % 7 + 1;
  for (size_t i = 0; i < b.size(); i++) b[i] = i % 11 + 1;

  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  double *dev_a = upload(a, stream), *dev_b = upload(b, stream), *dev_c = upload(c, stream);

  c_dbcsr_acc_batch_t batch = {};
  batch.type = dbcsr_type_real_8;
  batch.size = entries.size();
  batch.mixed = 1;
  batch.alpha[0] = alpha;
  batch.host_entries = &entries[0].m;
  batch.dev_a = dev_a;
  batch.dev_b = dev_b;
  batch.dev_c = dev_c;
  /* On a failure, the library has named the cause on stderr. */
  if (c_dbcsr_acc_multiply_batch(&batch, stream, DBCSR_ACC_STREAM_CUDA) != 0) return EXIT_FAILURE;

  check(cudaMemcpyAsync(c.data(), dev_c, c.size() * sizeof(double), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));
  for (double* buffer : {dev_a, dev_b, dev_c}) check(cudaFree(buffer));

  for (const entry_t& e : entries)
    for (int j = 0; j < e.n; j++)
      for (int i = 0; i < e.m; i++)
        for (int l = 0; l < e.k; l++)
          c[e.c + i + j * e.m] -= alpha * a[e.a + i + l * e.m] * b[e.b + l + j * e.k];
  int wrong = 0;
  for (double difference : c) wrong += difference != 0;
  printf("%zu products: %d wrong elements\n", entries.size(), wrong);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
