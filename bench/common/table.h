/* Figures for tables. One that does not exist is NaN. */
#pragma once

/* A blank and the figure, or a dash. */
void print_figure(double value, int width, int decimals);

typedef struct {
  int count;
  double sum_of_logarithms;
} mean_t;

/* Passes over a figure that does not exist. */
void mean_add(mean_t* mean, double value);
double geometric_mean(mean_t mean);
