#include "model/types.h"

#include <strings.h>

static const char* const names[] = {"float", "double", "cfloat", "cdouble"};

status_t type_check(type_t type) {
  const int code = (int)type;
  REQUIRE(code == 1 || code == 3 || code == 5 || code == 7,
          "unknown type %d: use 1 (float), 3 (double), 5 (complex float) or 7 (complex double)", code);
  return 0;
}

const char* type_name(type_t type) { return names[type / 2]; }

status_t type_parse(const char* name, type_t* type) {
  for (int i = 0; i < 4; i++) {
    if (strcasecmp(name, names[i]) == 0) {
      *type = (type_t)(2 * i + 1);
      return 0;
    }
  }
  return fail(DBCSR_ACC_ERROR_ARGUMENT, "unknown type '%.40s': use float, double, cfloat or cdouble", name);
}
