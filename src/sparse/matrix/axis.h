/* The block rows or block columns of a matrix, and their strips. The same sizes always give the same strips,
 * so a matrix's columns fit the rows of any matrix that it can be multiplied with. */
#pragma once

#include "dbcsr_acc_sparse.h"
#include "sparse/engine/steps.h"

typedef struct axis {
  int holders;
  int count, largest;
  int64 extent; /* in elements */
  int nstrips, nkinds;
  struct {
    int size, widest; /* of its blocks; the most in one of its strips */
  } kinds[MOST_KINDS];
  axis_view_t view; /* on the device */
  int* parts;       /* behind the sizes; NULL if the caller gave none */
  int last_part;
  int sizes[];
} axis_t;

/* Checks the sizes, which messages call `name`, and the parts, which may be NULL. The engine holds the axis
 * for its next few calls. */
status_t axis_find(engine_t* engine, const char* name, const int* sizes, const int* parts, int count,
                   axis_t** found);
/* These accept NULL. */
void axis_hold(axis_t* axis);
void axis_let_go(engine_t* engine, axis_t* axis);
/* Ends the engine's own holds. */
void axes_forget(engine_t* engine);

/* The first fails unless the two have the same sizes, and the second also unless they have the same parts. */
status_t axes_match_in_size(const char* name, const axis_t* axis, const char* other_name,
                            const axis_t* other);
status_t axes_match(const char* name, const axis_t* axis, const char* other_name, const axis_t* other);

/* Gives the first element of each block row, and the end. Free them. */
status_t axis_starts(const axis_t* axis, int64** starts);

bounds_t bounds_of_all(const axis_t* axis);
bool bounds_are_all(bounds_t bounds, const axis_t* axis);
/* Checks the range, which messages call `name`. */
status_t bounds_of(const char* name, c_dbcsr_acc_range_t range, const axis_t* axis, bounds_t* bounds);
