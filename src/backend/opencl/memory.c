/* OpenCL has buffers where DBCSR wants pointers. Each buffer gets a range of addresses that nothing can
 * access, and a pointer into that range stands for the buffer and an offset. */
#include "backend/opencl/opencl.h"
#include "util/address_map.h"

#include <sys/mman.h>

static address_map_t device_buffers = ADDRESS_MAP_INITIALIZER, pinned_buffers = ADDRESS_MAP_INITIALIZER;

status_t opencl_resolve(const void* pointer, void** buffer, size_t* offset) {
  address_range_t range;
  REQUIRE(address_map_find(&device_buffers, pointer, &range), "%p is not device memory", pointer);
  *buffer = range.owner;
  *offset = (const char*)pointer - range.start;
  return 0;
}

/* OpenCL does not tell what other processes use. */
status_t opencl_memory_info(void* opened, size_t* free_bytes, size_t* total_bytes) {
  const opencl_context_t* context = opened;
  const size_t allocated = context->allocated_bytes;
  *total_bytes = context->total_bytes;
  *free_bytes = allocated < *total_bytes ? *total_bytes - allocated : 0;
  return 0;
}

/* On NVIDIA's driver, a fill followed by a copy went wrong without an error in buffers above 4 GiB, even in
 * pieces, and fills are reported to fail from 2 GiB on (PyOpenCL's tracker). Kernels do reach that far. */
bool opencl_is_beyond_driver(const void* memory, size_t size) {
  void* buffer = NULL;
  size_t offset = 0;
  return !opencl_resolve(memory, &buffer, &offset) && offset + size > INT32_MAX;
}

static int fill_zero(void* queue, void* buffer, size_t offset, size_t size) {
  static const char zeros[16];
  size_t pattern = sizeof zeros;
  while ((offset | size) % pattern) pattern /= 2;
  return cl.EnqueueFillBuffer(queue, buffer, zeros, pattern, offset, size, 0, NULL, NULL);
}

static status_t name_buffer(void* buffer, size_t size, void** memory) {
  *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*memory == MAP_FAILED) return fail(DBCSR_ACC_ERROR_MEMORY, "out of address space");
  const status_t status = address_map_add(&device_buffers, (address_range_t){*memory, size, buffer});
  if (status) munmap(*memory, size);
  return status;
}

status_t opencl_allocate(void* opened, size_t size, void** memory) {
  opencl_context_t* context = opened;
  int error = 0;
  void* buffer = cl.CreateBuffer(context->context, CL_MEM_READ_WRITE, size, NULL, &error);
  /* Drivers allocate at first use, and a failure must show here and not in the middle of a multiplication. */
  if (!error) error = fill_zero(context->queue, buffer, 0, 1);
  if (!error) error = cl.Finish(context->queue);
  status_t status = opencl_status("allocate device memory", error);
  if (!status) status = name_buffer(buffer, size, memory);
  if (!status) context->allocated_bytes += size;
  if (status && buffer) cl.ReleaseMemObject(buffer);
  return status;
}

void opencl_deallocate(void* opened, void* memory, size_t size) {
  address_range_t range;
  if (!address_map_remove(&device_buffers, memory, &range)) return;
  cl.ReleaseMemObject(range.owner);
  munmap(memory, size);
  ((opencl_context_t*)opened)->allocated_bytes -= size;
}

static void release_mapped(const opencl_context_t* context, void* buffer, void* memory) {
  if (memory && !cl.EnqueueUnmapMemObject(context->queue, buffer, memory, 0, NULL, NULL))
    cl.Finish(context->queue);
  if (buffer) cl.ReleaseMemObject(buffer);
}

status_t opencl_allocate_pinned(void* opened, size_t size, void** memory) {
  const opencl_context_t* context = opened;
  int error = 0;
  void* buffer =
      cl.CreateBuffer(context->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &error);
  *memory = error ? NULL
                  : cl.EnqueueMapBuffer(context->queue, buffer, true, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                        NULL, NULL, &error);
  status_t status = opencl_status("allocate pinned memory", error);
  if (!status) status = address_map_add(&pinned_buffers, (address_range_t){*memory, size, buffer});
  if (status) release_mapped(context, buffer, *memory);
  return status;
}

void opencl_deallocate_pinned(void* context, void* memory, size_t size) {
  (void)size;
  address_range_t range;
  if (address_map_remove(&pinned_buffers, memory, &range)) release_mapped(context, range.owner, memory);
}

status_t opencl_copy(void* context, void* stream, direction_t direction, const void* source, void* target,
                     size_t size) {
  enum { MOST_BYTES = 1 << 30 }; /* no driver is trusted with a size above 31 bits */
  (void)context;
  void *queue = ((opencl_stream_t*)stream)->queue, *from = NULL, *to = NULL;
  size_t from_offset = 0, to_offset = 0;
  if (direction != HOST_TO_DEVICE) TRY(opencl_resolve(source, &from, &from_offset));
  if (direction != DEVICE_TO_HOST) TRY(opencl_resolve(target, &to, &to_offset));
  int error = 0;
  for (size_t done = 0; done < size && !error; done += MOST_BYTES) {
    const size_t piece = size - done < MOST_BYTES ? size - done : MOST_BYTES;
    if (!from)
      error = cl.EnqueueWriteBuffer(queue, to, false, to_offset + done, piece, (const char*)source + done, 0,
                                    NULL, NULL);
    else if (!to)
      error = cl.EnqueueReadBuffer(queue, from, false, from_offset + done, piece, (char*)target + done, 0,
                                   NULL, NULL);
    else
      error =
          cl.EnqueueCopyBuffer(queue, from, to, from_offset + done, to_offset + done, piece, 0, NULL, NULL);
  }
  return opencl_status("copy", error);
}

status_t opencl_zero(void* context, void* stream, void* memory, size_t size) {
  (void)context;
  void* buffer = NULL;
  size_t offset = 0;
  TRY(opencl_resolve(memory, &buffer, &offset));
  return opencl_status("zero device memory",
                       fill_zero(((opencl_stream_t*)stream)->queue, buffer, offset, size));
}
