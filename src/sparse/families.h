/* The kernels that run the steps on a device. */
#pragma once

#include "sparse/engine/steps.h"

extern const family_t step_families[STEP_FAMILIES];

/* A complex type uses the kernels of its real one. */
recipe_t steps_recipe(step_family_t family, type_t type);

/* An engine's `offers`, and its `run` for a device. */
bool step_is_offered(engine_t* engine, step_family_t family, double flops, dense_form_t* form);
status_t step_on_device(engine_t* engine, int step, double width, const void* args);
/* Has the kernels compiled in the background, beside the one that a first call needs first. */
void steps_anticipate(device_t* device);
/* Builds all steps that a product, or the algebra, may run. */
status_t steps_prepare(device_t* device, type_t type);
