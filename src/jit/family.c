#include "jit/family.h"

#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

kernel_name_t recipe_name(const recipe_t* recipe) {
  const dims_t* dims = &recipe->dims;
  char suffix[36];
  if (recipe->family->suffix)
    snprintf(suffix, sizeof suffix, "%s", recipe->family->suffix);
  else if (dims->k)
    snprintf(suffix, sizeof suffix, "%dx%dx%d", dims->m, dims->n, dims->k);
  else
    snprintf(suffix, sizeof suffix, "%dx%d", dims->m, dims->n);
  kernel_name_t name;
  snprintf(name.text, sizeof name.text, "%s_%s_%s%s", recipe->family->prefix, type_name(recipe->type), suffix,
           recipe->portable ? "_portable" : "");
  return name;
}

void recipe_choose(recipe_t* recipe, const hardware_t* hardware, stack_kind_t kind) {
  if (recipe->family->choose_params) recipe->params = recipe->family->choose_params(recipe, hardware, kind);
}

status_t recipe_check(const recipe_t* recipe, const hardware_t* hardware) {
  const family_t* family = recipe->family;
  REQUIRE(family->check_params, "%s has nothing to tune", recipe_name(recipe).text);
  for (int i = 0; i < family->nparams; i++) {
    const param_t* param = &family->params[i];
    const int value = recipe->params.values[i];
    REQUIRE(value >= param->least && value <= param->most, "%s is %d, outside %d to %d", param->name, value,
            param->least, param->most);
  }
  return family->check_params(recipe, hardware);
}

int param_index(const family_t* family, const char* name, size_t length) {
  for (int i = 0; i < family->nparams; i++) {
    const char* known = family->params[i].name;
    if (strlen(known) == length && !strncasecmp(name, known, length)) return i;
  }
  return -1;
}

params_t params_fallback(const family_t* family) {
  params_t params = {{0}};
  for (int i = 0; i < family->nparams; i++) params.values[i] = family->params[i].fallback;
  return params;
}

params_text_t params_format(const family_t* family, params_t params) {
  params_text_t words = {""};
  char* end = words.text;
  for (int i = 0; i < family->nparams; i++)
    end += sprintf(end, "%s%.18s=%d", i ? " " : "", family->params[i].name, params.values[i]);
  return words;
}

status_t params_parse(const family_t* family, const char* text, params_t* params) {
  enum { LONGEST_NAME = 40, MOST_DIGITS = 9 };
  for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
    const int name_length = (int)strcspn(text, "= ");
    const int index = param_index(family, text, name_length);
    REQUIRE(index >= 0, "there is no parameter '%.*s'", min_int(name_length, LONGEST_NAME), text);
    const char* digits = text + name_length + (text[name_length] == '=');
    const size_t ndigits = strspn(digits, "0123456789");
    REQUIRE(ndigits >= 1 && ndigits <= MOST_DIGITS && strchr(" ", digits[ndigits]),
            "%s needs a whole number after '='", family->params[index].name);
    params->values[index] = (int)strtol(digits, NULL, 10);
    text = digits + ndigits;
  }
  return 0;
}

int threads_for(int wanted, const hardware_t* hardware) {
  /* A CPU runs a group on one core, and takes longer to compile a large one. */
  enum { MOST_ON_A_CPU = 128 };
  if (!hardware->info.is_gpu) wanted = min_int(wanted, MOST_ON_A_CPU);
  return min_int(wanted, hardware->max_threads);
}
