#include "common/table.h"

#include "common/types.h"

#include <math.h>
#include <stdio.h>

void print_figure(double value, int width, int decimals) {
  if (double_is_finite(&value))
    printf(" %*.*f", width, decimals, value);
  else
    printf(" %*s", width, "-");
}

void mean_add(mean_t* mean, double value) {
  if (!double_is_finite(&value)) return;
  mean->count++;
  mean->sum_of_logarithms += log(value);
}

double geometric_mean(mean_t mean) { return mean.count ? exp(mean.sum_of_logarithms / mean.count) : NAN; }
