#pragma once

#include "report/report.h"

/* Whether our result is as fast as CHECK_DEV, CHECK_H2D and CHECK_HST demand. Says where it is not. */
bool meets_minimum_rates(const options_t* options, const row_t* row);
