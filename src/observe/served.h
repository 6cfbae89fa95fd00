/* What ran for a call, as the observers are told of it. */
#pragma once

#include <stdbool.h>

/* What the library knew of the order of a batch's entries. */
typedef enum { ORDER_UNKNOWN, ORDER_GROUPED, ORDER_SHORT_RUNS, ORDER_SCATTERED } entry_order_t;

/* The texts are NULL on the CPU backend, and otherwise last until finalize. */
typedef struct {
  const char* kernel;
  const char* params;
  const char* origin; /* of the parameters */
  entry_order_t order;
  bool regrouped;
} served_t;
