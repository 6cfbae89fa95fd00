#include "report/minimum_rates.h"

#include "common/messages.h"

static bool meets(const row_t* row, const char* name, double least, double rate, const char* unit) {
  if (least <= 0 || rate >= least) return true;
  complain("%s: too slow: %.1f %s, where %s asks for %g", row->stack->name, rate, unit, name, least);
  return false;
}

bool meets_minimum_rates(const options_t* options, const row_t* row) {
  const rates_t* least = &options->least_rates;
  if (options->method.cold || options->transposes) return true;
  const bool copy = meets(row, "CHECK_H2D", least->copy, copy_rate(&row->ours), "GB/s");
  const bool device =
      meets(row, "CHECK_DEV", least->device, row_rate(row, result_seconds(&row->ours)), "GFLOP/s");
  const bool host = options->method.unchecked ||
                    meets(row, "CHECK_HST", least->host, row_rate(row, row->reference_seconds), "GFLOP/s");
  return copy && device && host;
}
