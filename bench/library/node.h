/* Our library, and the device that the environment chooses. */
#pragma once

#include "library/session.h"

typedef struct {
  const char* backend;
  int index, count;
  c_dbcsr_acc_device_info_t info;
} device_t;

/* These refuse to go on if there is no device. */
device_t device_numbered(int index);
/* By the MPI rank, else by DEVICE, else the first. */
device_t device_chosen(void);

/* Not yet opened. */
session_t our_session(void);
/* Refuses to go on if that fails. */
void open_or_refuse(session_t* session, const device_t* device);
