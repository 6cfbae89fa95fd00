/* The devices of the selected backend. One is opened when it is first used. */
#pragma once

#include "backend/backend.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct stream stream_t;

typedef struct {
  const backend_t* backend;
  void* context;
  int index;
  hardware_t hardware;
  atomic_int handles; /* streams, events and allocations that the host still holds */

  pthread_rwlock_t streams_lock;
  stream_t* streams;
  void* blocking_stream; /* the backend's handle; serves calls that name no stream */

  pthread_mutex_t check_lock; /* guards the two below, which first-use checks run on */
  void* check_stream;
  char* check_scratch;
} device_t;

enum { MOST_OPEN_DEVICES = 64 };

/* The first two create no context. */
status_t device_count(int* count);
status_t device_activate(int index);
status_t device_active(device_t** device);
/* NULL unless the device is open. */
device_t* device_if_open(int index);
device_t* device_active_if_open(void);

status_t device_synchronize(device_t* device);
status_t device_synchronize_all(void);
/* Closes the devices on which the host holds nothing. */
void devices_close_idle(void);
