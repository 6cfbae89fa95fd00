/* Compiled kernels on disk. Whatever goes wrong here only costs a compilation. */
#pragma once

#include "runtime/execute.h"

/* The key is the text of everything that shapes the binary. */
bool disk_load(const char* key, binary_t* binary);
void disk_store(const char* key, const binary_t* binary);
/* The kernels of this process that could not be stored. */
int disk_failed_stores(void);

/* Records that the kernel has failed its check on a device of this name, with the current failure's cause. */
void disk_reject(const char* key, const char* device);
/* Fails with that cause if there is such a record. */
status_t disk_check_not_rejected(const char* key, const char* device);
