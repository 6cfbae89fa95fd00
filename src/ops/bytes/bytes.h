/* Copying and zeroing within a device. Its kernel takes a bytes_t, and serves where the driver cannot. */
#pragma once

#include "jit/family.h"

extern const family_t bytes_family;

status_t bytes_run(stream_t* stream, const bytes_t* work);
