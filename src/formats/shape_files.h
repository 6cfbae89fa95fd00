/* The reader of shapes: tells words from files and folders, and one kind of file from another. The functions
 * are described in dbcsr_acc_tools.h, and leave `shapes` as it was if they fail. */
#pragma once

#include "formats/shape_list.h"

status_t shapes_read(const char* const* words, int nwords, type_t type, c_dbcsr_acc_shapes_t* shapes);
status_t runs_read(const char* path, type_t type, c_dbcsr_acc_shapes_t* shapes);
