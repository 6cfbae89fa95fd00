#include "ops/mixed/forms.h"

#include "ops/tile/products.h"
#include "util/numbers.h"

#include <limits.h>

/* Nothing has checked entries that are only on the device, and none may be passed over. */
enum { ANY = INT_MAX };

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

/* Where several forms of the catalogue become the same tile, the last one stands for all. */
static void add_form(mixed_layout_t* layout, form_t form) {
  int kept = 0;
  for (int i = 0; i < layout->nforms; i++)
    if (layout->forms[i].tile_m != form.tile_m || layout->forms[i].tile_n != form.tile_n)
      layout->forms[kept++] = layout->forms[i];
  layout->forms[kept] = form;
  layout->nforms = kept + 1;
}

mixed_layout_t mixed_layout(const recipe_t* recipe, const hardware_t* hardware, bool one_form) {
  const mixed_params_t* params = mixed_params(recipe);
  mixed_layout_t layout = {
      .fragments = fragments_for(params->steps, (dims_t){DBCSR_ACC_MAX_DIM, DBCSR_ACC_MAX_DIM, 1}, hardware)};
  const fragments_t* fragments = &layout.fragments;
  layout.one_entry = params->batch == 1 && !(recipe->variant & REPRODUCIBLE);
  layout.threads = params->teams * fragments->lanes;
  for (int i = one_form ? MOST_FORMS - 1 : 0; i < MOST_FORMS; i++) {
    form_t form = form_for(catalogue[i].rows, catalogue[i].columns, params, fragments);
    form.most_m = catalogue[i].most_m;
    form.most_n = catalogue[i].most_n;
    add_form(&layout, form);
  }
  enum { ALIGNMENT = 16 }; /* room to align a copy as it lies in C */
  if (params->update && hardware->has_bulk_add && !(recipe->variant & REPRODUCIBLE))
    layout.copy_bytes = params->update * COPY_UNIT * (int)type_size(recipe->type) + ALIGNMENT;
  return layout;
}
