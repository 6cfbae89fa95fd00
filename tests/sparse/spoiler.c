/* Preloaded into the benchmark, this makes one number of each downloaded matrix of doubles a little wrong. */
#include "dbcsr_acc_sparse.h"

#include <dlfcn.h>
#include <string.h>

int c_dbcsr_acc_sparse_download(const c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_csr_t* csr) {
  int (*download)(const c_dbcsr_acc_sparse_t*, const c_dbcsr_acc_csr_t*) = NULL;
  void* address = dlsym(RTLD_NEXT, __func__);
  memcpy((void*)&download, (const void*)&address, sizeof address);
  const int code = download(matrix, csr);
  *(double*)csr->data += 1e-9;
  return code;
}
