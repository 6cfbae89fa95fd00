/* The tuned parameters of this process: DBCSR_ACC_PARAMS, the user's folder and the shipped tables. They are
 * read at the first look-up. A fault in them costs a message and the row, never the run. */
#pragma once

#include "formats/table_file.h"
#include "jit/family.h"

typedef struct {
  recipe_t recipe;
  char origin[320]; /* "heuristic", or a table's file and line, and the device that a row was borrowed from */
  bool is_tuned;    /* by a table, whose row is used even if it spills */
} plan_t;

/* What the row for a recipe of a tuned family says. */
table_key_t table_key_for(const recipe_t* recipe, stack_kind_t kind);
/* A row's parameters, with the fallback for each that it lacks. */
params_t table_params_for(const family_t* family, const table_params_t* cells);
/* Gives the plan the parameters and origin of the best row that is legal for its recipe, if there is one. */
void table_apply(plan_t* plan, stack_kind_t kind, const hardware_t* hardware);
/* The sparse product's costs in the best row, with its file and line. NULL if there is no row. */
const c_dbcsr_acc_costs_t* table_costs_for(const hardware_t* hardware, const char** place);
