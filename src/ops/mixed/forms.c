#include "ops/mixed/forms.h"

#include "util/numbers.h"

enum { ANY = DBCSR_ACC_MAX_DIM };

/* In elements. A small block in a large tile would waste loads and products, and a large one in small tiles
 * would load its operands many times over. */
static const struct {
  int rows, columns;
  int most_m, most_n;
} catalogue[MOST_FORMS] = {
    {8, 8, 8, 8},     {16, 8, 16, 8},    {32, 8, 32, 8},    {64, 8, ANY, 8},    {8, 16, 8, 16},
    {16, 16, 16, 16}, {16, 32, 16, ANY}, {32, 16, ANY, 16}, {32, 32, ANY, ANY},
};

/* Cuts a form of the catalogue down to what the parameters allow, columns first. */
static form_t form_for(int rows, int columns, const mixed_params_t* params, const fragments_t* fragments) {
  enum { DEEPEST = 8 };
  form_t form = {.tile_m = min_int(ceil_div(rows, fragments->m), params->tile_m),
                 .tile_n = min_int(ceil_div(columns, fragments->n), params->tile_n)};
  while (form.tile_m * form.tile_n > params->area) {
    int* longer = form.tile_n >= form.tile_m ? &form.tile_n : &form.tile_m;
    *longer = ceil_div(*longer, 2);
  }
  form.depth = clamp_int((double)params->depth / (form.tile_m + form.tile_n), 1, DEEPEST);
  return form;
}

mixed_layout_t mixed_layout(const recipe_t* recipe, const hardware_t* hardware, bool one_form) {
  const mixed_params_t* params = mixed_params(recipe);
  mixed_layout_t layout = {.fragments = fragments_for(params->steps, (dims_t){ANY, ANY, ANY}, hardware)};
  const fragments_t* fragments = &layout.fragments;
  layout.threads = params->teams * fragments->lanes;
  int tallest = 0;
  for (int i = one_form ? MOST_FORMS - 1 : 0; i < MOST_FORMS; i++) {
    form_t form = form_for(catalogue[i].rows, catalogue[i].columns, params, fragments);
    form.most_m = catalogue[i].most_m;
    form.most_n = catalogue[i].most_n;
    layout.forms[layout.nforms++] = form;
    tallest = max_int(tallest, form.tile_m * fragments->m);
  }
  if (params->update)
    layout.copy_bytes = (tallest + COPY_PADDING) * fragments->n * (int)type_size(recipe->type);
  return layout;
}
