#include "common/types.h"

#include "common/messages.h"

#include <strings.h>

const char* type_name(type_t type) {
  static const char* const names[] = {"float", "double", "cfloat", "cdouble"};
  return names[type / 2];
}

type_t parse_type(const char* name) {
  for (int type = dbcsr_type_real_4; type <= dbcsr_type_complex_8; type += 2)
    if (!strcasecmp(name, type_name(type))) return type;
  refuse("unknown type '%.40s': use float, double, cfloat or cdouble", name);
}
