/* Reading parameter tables, and choosing among their rows, for a Hopper GPU that need not be there. */
#include "formats/table_file.h"
#include "ops/mixed/mixed.h"
#include "ops/ops.h"
#include "ops/shaped/layout.h"
#include "ops/shaped/shaped.h"
#include "tuning/plan.h"
#include "util/files.h"

#include "harness.h"
#include "mutate.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define KEYS "device,arch,backend,type,m,n,k"
#define OURS "Test GPU,sm_90,cuda,double,"
#define COSTS KEYS ",kernel,entry,stack_flop,test,dense_flop,dense_pair,direct_flop\n"
#define SIBLING "Other GPU,sm_90,cuda,double,"

extern const char* const shipped_tables[][2];

static const hardware_t hopper = {
    .info = {"Test GPU ", "sm_90", .is_gpu = 1, .has_fp64 = 1, .compute_units = 132},
    .backend = "cuda",
    .matrix_unit = MATRIX_MMA_16,
    .nvidia_capability = 90,
    .vendor = VENDOR_NVIDIA,
    .unit = {.schedulers = 4, .waves = 16, .registers = 512, .register_granule = 8, .thread_registers = 255},
    .has_cache_policies = true,
    .has_bulk_add = true,
    .lanes = 32,
    .max_threads = 1024,
    .local_bytes = 227 << 10};

/* The text lasts for the next few calls. */
PRINTF_LIKE(1) static char* printed(const char* format, ...) {
  static char texts[32][4096];
  static int used;
  char* text = texts[used++ % COUNT_OF(texts)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof *texts, format, arguments);
  va_end(arguments);
  return text;
}

static shape_t shape_of(int k) { return (shape_t){dbcsr_type_real_8, 21, 19, k, 80}; }

static recipe_t recipe_of(const shape_t* shape) {
  const batch_t batch = batch_of_shape(shape);
  return shaped_recipe(&batch, false);
}

static plan_t plan_for(const shape_t* shape, bool is_short) {
  const recipe_t recipe = recipe_of(shape);
  return plan_make(&recipe, is_short ? SHORT_STACK : LONG_STACK, &hopper);
}

static bool same(params_t one, params_t other) { return !memcmp(&one, &other, sizeof one); }

static void take_unless_heuristic(void* context, params_t params) {
  recipe_t* recipe = context;
  if (!same(params, shaped_family.choose_params(recipe, &hopper, LONG_STACK)) &&
      !same(params, shaped_family.choose_params(recipe, &hopper, SHORT_STACK)))
    recipe->params = params;
}

/* Legal parameters that the heuristic would not give. */
static params_t tuned(int k) {
  const shape_t shape = shape_of(k);
  const recipe_t recipe = recipe_of(&shape);
  recipe_t chosen = recipe;
  shaped_family.list_candidates(&recipe, &hopper, take_unless_heuristic, &chosen);
  CHECK_OK(recipe_check(&chosen, &hopper));
  return chosen.params;
}

static const char* header(void) {
  char* text = printed(KEYS);
  for (int i = 0; i < NSHAPED_PARAMS; i++) sprintf(strchr(text, '\0'), ",%s", shaped_param_list[i].name);
  return text;
}

static const char* row_with(const char* start, int k, params_t params) {
  char* text = printed("%s21,19,%d", start, k);
  for (int i = 0; i < NSHAPED_PARAMS; i++) sprintf(strchr(text, '\0'), ",%d", params.values[i]);
  return text;
}

static const char* row(const char* start, int k) { return row_with(start, k, tuned(k)); }

/* ---- The choice of a row ---- */

static char folder[] = "/tmp/dbcsr_acc-tables-XXXXXX";

static int remove_one(const char* path, const struct stat* about, int kind, struct FTW* place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS); }

static void enter_folder(const char* search_path) {
  CHECK(mkdtemp(folder) && chdir(folder) == 0);
  atexit(remove_folder);
  CHECK_OK(folder_create("dbcsr_acc/params", 0700));
  CHECK_OK(folder_create("site", 0700));
  setenv("XDG_DATA_HOME", folder, 1);
  setenv("DBCSR_ACC_PARAMS", search_path, 1);
}

static void write_table(const char* path, const char* rows) {
  const char* text = printed("%s\n%s\n", header(), rows);
  CHECK_OK(file_publish(AT_FDCWD, path, text, strlen(text)));
}

static void expect_plan(int k, const char* origin) {
  const shape_t shape = shape_of(k);
  const plan_t plan = plan_for(&shape, false);
  CHECK_THAT(!strcmp(plan.origin, origin), "k = %d has its parameters from %s, not %s", k, plan.origin,
             origin);
  CHECK_EQ(same(plan.recipe.params, tuned(k)), strcmp(origin, "heuristic") != 0);
}

static void follows_the_search_path(void) {
  enter_folder("first.txt::site");
  expect_silence();
  write_table("first.txt", printed("%s\n%s", row(OURS, 11), row(SIBLING, 12)));
  write_table("site/a.csv", printed("%s\n%s\n%s", row(OURS, 11), row(OURS, 12), row(SIBLING, 13)));
  write_table("site/b.CSV", printed("%s\n%s", row("test gpu,,CUDA,Double,", 13), row(OURS, 13)));
  write_table("site/c.csv.log", row(OURS, 14));
  write_table("dbcsr_acc/params/own.csv", printed("%s\n%s", row(OURS, 13), row(OURS, 14)));
  expect_plan(11, "first.txt:2");
  expect_plan(12, "first.txt:3, borrowed from Other GPU");
  expect_plan(13, "site/b.CSV:2");
  expect_plan(14, printed("%s/dbcsr_acc/params/own.csv:3", folder));
  expect_plan(15, "heuristic");
}

static void passes_over_other_hardware_and_types(void) {
  enter_folder("t.csv");
  expect_silence();
  write_table("t.csv", printed("%s\n%s\n%s\n%s", row("Older GPU,sm_80,cuda,double,", 11),
                               row("Test GPU,sm_90,opencl,double,", 11),
                               row("Test GPU,sm_90,cuda,float,", 11), row(",sm_90,cuda,double,", 12)));
  expect_plan(11, "heuristic");
  expect_plan(12, "t.csv:5, borrowed from sm_90");
}

static void short_stacks_keep_the_heuristic(void) {
  enter_folder("t.csv");
  write_table("t.csv", row(OURS, 11));
  const shape_t shape = shape_of(11);
  const plan_t plan = plan_for(&shape, stack_is_short(recipe_of(&shape).dims, 150, &hopper));
  CHECK(!strcmp(plan.origin, "heuristic") && !same(plan.recipe.params, tuned(11)));
  CHECK(!stack_is_short(recipe_of(&shape).dims, 30000, &hopper));
  expect_plan(11, "t.csv:2");
}

static void expect_origin(recipe_t recipe, stack_kind_t kind, const char* origin) {
  const plan_t plan = plan_make(&recipe, kind, &hopper);
  CHECK_THAT(!strcmp(plan.origin, origin), "got %s, not %s", plan.origin, origin);
}

static void rows_name_their_kernel_and_stack(void) {
  enter_folder("t.csv:u.csv");
  expect_silence();
  const shape_t shapes[] = {shape_of(11), shape_of(12), {dbcsr_type_real_8, 500, 400, 300, 80}};
  const recipe_t both = recipe_of(&shapes[0]), long_only = recipe_of(&shapes[1]),
                 large = recipe_of(&shapes[2]);
  const char* shaped_rows = printed("%s,Kernel,Stack\n%s\n%s,,SHORT_RUNS\n%s,shaped,short\n%s,,long\n",
                                    header(), row(OURS, 11), row(OURS, 11), row(OURS, 11), row(OURS, 12));
  const char* shared_rows =
      KEYS ",kernel,steps,tile_m,tile_n,teams\n" OURS ",,,mixed\n" OURS ",,,large,1,2,2,4\n";
  const char* text = printed("# dbcsr_acc params version=2\n%s%s", shaped_rows, shared_rows);
  CHECK_OK(file_publish(AT_FDCWD, "t.csv", text, strlen(text)));
  text = printed("%s,stack\n%s,short_runs\n", header(), row(OURS, 12));
  CHECK_OK(file_publish(AT_FDCWD, "u.csv", text, strlen(text)));
  expect_origin(both, LONG_STACK, "t.csv:3");
  expect_origin(both, SHORT_RUNS, "t.csv:4");
  expect_origin(both, SHORT_STACK, "t.csv:5");
  expect_origin(long_only, SHORT_RUNS, "t.csv:6");
  expect_origin(long_only, SHORT_STACK, "heuristic");
  expect_origin(mixed_recipe(dbcsr_type_real_8, false), LONG_STACK, "t.csv:8");
  expect_origin(mixed_recipe(dbcsr_type_real_4, false), LONG_STACK, "heuristic");
  expect_origin(large, LONG_STACK, "t.csv:9");
}

static void costs_are_found_like_parameters(void) {
  enter_folder("t.csv");
  const char* text = COSTS "Test GPU,,cuda,,,,,sparse,-1,1,1,1,1,1\n"
                           "Test GPU,,opencl,,,,,sparse,1,1,1,1,1,1\n"
                           "Other GPU,sm_90,cuda,,,,,sparse,2,2,2,2,2,2\n"
                           "Test GPU,,cuda,,,,,Sparse,1,2,3,4,5,6\n";
  CHECK_OK(file_publish(AT_FDCWD, "t.csv", text, strlen(text)));
  const char* place = NULL;
  capture_stderr();
  const c_dbcsr_acc_costs_t* costs = table_costs_for(&hopper, &place);
  CHECK_CONTAINS(captured_stderr(), "t.csv:2: entry is -1");
  CHECK(costs && !memcmp(costs, &(c_dbcsr_acc_costs_t){1, 2, 3, 4, 5, 6}, sizeof *costs));
  CHECK(!strcmp(place, "t.csv:5"));

  hardware_t other = hopper;
  strcpy(other.info.name, "Third GPU");
  CHECK(table_costs_for(&other, &place) && !strcmp(place, "t.csv:4"));
  strcpy(other.info.arch, "sm_80");
  CHECK(!table_costs_for(&other, &place));
}

static void tables_can_name_all_that_is_tuned(void) {
  for (const family_t* const* family = families; *family; family++) {
    if (!(*family)->table_name) continue;
    CHECK(table_name_index(table_kernel_names, TABLE_KERNELS, (*family)->table_name) >= 0);
    for (int i = 0; i < (*family)->nparams; i++)
      CHECK_THAT(table_name_index(table_param_names, TABLE_PARAMS, (*family)->params[i].name) >= 0,
                 "no column for %s", (*family)->params[i].name);
  }
}

static void no_break_spaces_in_a_name_are_blanks(void) {
  enter_folder("t.csv");
  write_table("t.csv", row("Test\302\240GPU,,cuda,double,", 11));
  expect_plan(11, "t.csv:2");
}

static void off_ends_the_search_path(void) {
  enter_folder("t.csv: OFF :site");
  expect_silence();
  write_table("t.csv", row(OURS, 11));
  write_table("site/t.csv", row(OURS, 12));
  write_table("dbcsr_acc/params/own.csv", row(OURS, 12));
  expect_plan(11, "t.csv:2");
  expect_plan(12, "heuristic");
  CHECK(!strcmp(plan_for(&(shape_t){dbcsr_type_real_8, 23, 23, 23, 80}, false).origin, "heuristic"));
}

static void faults_cost_a_message_and_the_row(void) {
  enter_folder("missing.csv:site:t.csv");
  params_t illegal = tuned(11);
  illegal.values[0] = shaped_param_list[0].most + 1;
  write_table("t.csv", printed("%s\n" OURS "21,19,many\n%s\n%s", row_with(OURS, 11, illegal), row(OURS, 11),
                               row_with(OURS, 12, illegal)));
  capture_stderr();
  expect_plan(11, "t.csv:4");
  expect_plan(12, "heuristic");
  const char* messages = captured_stderr();
  CHECK_CONTAINS(messages, "missing.csv: No such file");
  CHECK_CONTAINS(messages, "site: the folder holds no .csv file");
  CHECK_CONTAINS(messages, "t.csv:2: the row is illegal on Test GPU");
  CHECK_CONTAINS(messages, "t.csv:3: k is 'many'");
  CHECK_CONTAINS(messages, "t.csv:5: the row is illegal");
  CHECK_CONTAINS(messages, shaped_param_list[0].name);
  CHECK_EQ(count_lines(messages), 5);
}

static status_t check_shipped_row(void* nrows, const text_t* text, const table_row_t* shipped) {
  if (!shipped || shipped->key.kernel == TABLE_SPARSE) return 0;
  const table_key_t* key = &shipped->key;
  enum { LARGE_SIDE = 500 };
  shape_t shape =
      key->shape.m ? key->shape : (shape_t){key->shape.type, LARGE_SIDE, LARGE_SIDE, LARGE_SIDE, 0};
  shape.max_kernel_dim = 80;
  const bool is_mixed = !strcmp(table_kernel_names[key->kernel], "mixed");
  const recipe_t recipe = is_mixed ? mixed_recipe(shape.type, false) : recipe_of(&shape);
  const plan_t plan = plan_make(&recipe, (stack_kind_t)key->stack, &hopper);
  CHECK_CONTAINS(plan.origin, printed("shipped hopper.csv:%ld, borrowed", text->line_number));
  CHECK(same(plan.recipe.params, table_params_for(recipe.family, &shipped->params)));
  ++*(int*)nrows;
  return 0;
}

static void every_shipped_row_is_used(void) {
  enter_folder("");
  expect_silence();
  text_t text;
  int nrows = 0;
  CHECK_OK(text_open(&text, file_holding(shipped_tables[0][1], strlen(shipped_tables[0][1]))));
  CHECK_OK(table_file_read(&text, check_shipped_row, &nrows));
  text_close(&text);
  if (!nrows) test_skip("the shipped table has no rows");
}

/* ---- The format ---- */

typedef struct {
  status_t status;
  int nrows;
  shape_t shape; /* these are the last row's */
  params_t params;
  char device[64];
  const char *path, *messages;
} reading_t;

static status_t keep_last(void* context, const text_t* text, const table_row_t* read) {
  reading_t* reading = context;
  if (!read) return 0;
  for (int i = 0; i < text->nfields; i++) CHECK(strlen(read->columns[i]) <= TEXT_MAX_LINE);
  CHECK_OK(shape_check(&read->key.shape));
  reading->nrows++;
  reading->shape = read->key.shape;
  reading->params = table_params_for(&shaped_family, &read->params);
  snprintf(reading->device, sizeof reading->device, "%s", read->device);
  return 0;
}

static reading_t read_bytes(const char* data, size_t size) {
  reading_t reading = {.path = file_holding(data, size)};
  text_t text;
  CHECK_OK(text_open(&text, reading.path));
  capture_stderr();
  reading.status = table_file_read(&text, keep_last, &reading);
  reading.messages = captured_stderr();
  text_close(&text);
  return reading;
}

static reading_t read_text(const char* text) { return read_bytes(text, strlen(text)); }

static void reads_what_spreadsheets_save(void) {
  static const char* const tables[] = {
      "# dbcsr_acc params version=1\n" KEYS ",gflops\nA b,sm_90,cuda,cfloat,5,13,4,1.5\n",
      "\xef\xbb\xbf# dbcsr_acc params version=1;;;\r\n;;;\r\nDevice;Arch;Backend;Type;M;N;K;GFLOPS\r\n"
      "A b;sm_90;CUDA;CFloat;5;13;4;1,5\r\n;;;\r\n",
      "\"# dbcsr_acc params version=1\",,\n\"k\",\"n\",\"m\",\"type\",\"backend\",\"arch\",\"device\",,\n"
      "\"4\",\"13\",\"5\",\"cfloat\",\"cuda\",\"\",\"A b\",,",
      "\tdevice\tarch\tbackend\ttype\tm\tn\tk\r7\tA b\t\thip\tcfloat\t 5\t13 \t4\r",
      "# dbcsr_acc tuned on node 17\n# dbcsr_acc params for our cluster\n" KEYS "\nA b,,hip,cfloat,5,13,4\n",
      KEYS "\n# dbcsr_acc params version=1\ndevice;backend;arch;type;m;n;k\nA b;cuda;sm_90;cfloat;5;13;4\n",
  };
  for (int i = 0; i < COUNT_OF(tables); i++) {
    const reading_t reading = read_text(tables[i]);
    CHECK_THAT(!reading.status && !*reading.messages && reading.nrows == 1, "%d: %s", i, reading.messages);
    CHECK(!memcmp(&reading.shape, &(shape_t){dbcsr_type_complex_4, 5, 13, 4, 0}, sizeof(shape_t)));
    CHECK(!strcmp(reading.device, "A b"));
  }
}

static void absent_parameters_get_their_fallback(void) {
  params_t expected = params_fallback(&shaped_family);
  CHECK(same(read_text(KEYS "\n" OURS "5,5,5\n").params, expected));
  expected.values[NSHAPED_PARAMS - 1] = 77;
  const reading_t reading =
      read_text(printed(KEYS ",%s,%s,remark\n" OURS "5,5,5,,77,this device type m n k\n",
                        shaped_param_list[0].name, shaped_param_list[NSHAPED_PARAMS - 1].name));
  CHECK(!reading.status && same(reading.params, expected));
  CHECK_CONTAINS(reading.messages, ":1: the column 'remark' is unknown");
}

static void names_the_line_and_the_cause(void) {
  static const struct {
    const char *start, *message;
    int nrows; /* whether the good row at the end is still read */
  } tables[] = {
      {"# dbcsr_acc params version=4\n" KEYS, ":1: the table has format version 4", 0},
      {"# dbcsr_acc stack version=1\n" KEYS, ":1: this is a dbcsr_acc 'stack' file", 0},
      {"[\n{\"m\": 4, \"n\": 4, \"k\": 4}", ":1: this is JSON", 0},
      {"DEVICE;TYPEID;M;N;K;S;GFLOPS;BS", ":1: this is a parameter file of DBCSR's", 0},
      {"\ndevice,arch,backend,type,m,n", ":2: no column is named 'k'", 0},
      {KEYS ",M", ":1: two columns are named 'M'", 0},
      {"My table\n" KEYS, ":1: expected the names of the columns, found 'My table'", 1},
      {KEYS ",gflops\n" OURS "5,5,5,1,5", ":2: the row has 9 cells, but there are 8 columns", 1},
      {KEYS ",stack\n" OURS "5,5,5,tall", ":2: stack is 'tall': use long, short, short_runs or large_blocks",
       1},
      {KEYS ",kernel\n" OURS "5,5,5,mixed", ":2: the mixed kernel takes any shape", 1},
      {COSTS OURS ",,,sparse,1,1,1,1,1,1", ":2: the sparse row serves all products: leave type", 1},
      {COSTS "A,,cuda,,,,,sparse,1,1,,1,1,1", ":2: the sparse row needs all costs, but lacks test", 1},
      {COSTS "A,,cuda,,,,,sparse,1,1,1,0,1,1", ":2: dense_flop is 0, outside 1 to 10000", 1},
      {COSTS "A,,cuda,,,,,sparse,1,10001,1,1,1,1", ":2: stack_flop is 10001, outside 1 to 10000", 1},
      {COSTS "A,,cuda,,,,,sparse,1,1,1,1,2.5,1", ":2: dense_pair is '2.5', not a whole number", 1},
      {KEYS "\n" OURS "5,5", ":2: k is ''", 1},
      {KEYS "\n" OURS "5,0,5", ":2: n is 0, outside 1 to", 1},
      {KEYS "\n" OURS "5.5,5,5", ":2: m is '5.5', not a whole number", 1},
      {KEYS "\nA,,cpu,double,5,5,5", ":2: backend is 'cpu'", 1},
      {KEYS "\nA,,cuda,half,5,5,5", ":2: unknown type 'half'", 1},
      {KEYS "\n,,cuda,double,5,5,5", ":2: the row has neither a device nor an arch", 1},
      {KEYS "\n\"A,,cuda,double,5,5,5", ":2: a quote is not closed", 1},
  };
  for (int i = 0; i < COUNT_OF(tables); i++) {
    const reading_t reading = read_text(printed("%s\n" OURS "5,5,5\n", tables[i].start));
    CHECK_CONTAINS(reading.messages, printed("%s%s", reading.path, tables[i].message));
    CHECK_EQ(count_lines(reading.messages), 1);
    CHECK_EQ(reading.status, DBCSR_ACC_ERROR_FILE);
    CHECK_EQ(reading.nrows, tables[i].nrows);
  }
}

static void another_file_gets_few_messages(void) {
  char text[2000];
  for (int i = 0; i < COUNT_OF(text); i++) text[i] = i % 2 ? '\n' : 'x';
  const reading_t reading = read_bytes(text, sizeof text);
  CHECK_EQ(count_lines(reading.messages), 11);
  CHECK_CONTAINS(reading.messages, "990 more bad lines");
}

static void survives_mutations(void) {
  char sample[4096];
  snprintf(sample, sizeof sample, "# dbcsr_acc params version=1\n%s,gflops\n%s,1.5\n%s\n", header(),
           row("\"A, b\",,hip,cfloat,", 11), row(OURS, 12));
  const int runs = fuzz_runs(10000);
  int naccepted = 0, nlegal = 0;
  for (int seed = 0; seed < runs; seed++) {
    mutant_t mutant;
    mutate(sample, seed, &mutant);
    const reading_t reading = read_bytes(mutant.data, mutant.size);
    naccepted += !reading.status;
    CHECK_THAT(!reading.status || strstr(reading.messages, printed("%s:", reading.path)), "seed %d", seed);
    if (!reading.nrows) continue;
    /* Whatever numbers a row holds, judging them must be safe. */
    recipe_t recipe = recipe_of(&reading.shape);
    recipe.params = reading.params;
    if (recipe_check(&recipe, &hopper)) continue;
    nlegal++;
    CHECK_THAT(shaped_layout(&recipe, &hopper).threads <= hopper.max_threads, "seed %d", seed);
  }
  test_note("of %d mutants, %d were read whole and %d gave a legal row", runs, naccepted, nlegal);
  CHECK(naccepted > runs / 50 && naccepted < runs * 3 / 4 && nlegal > runs / 50);
}

TEST_MAIN(FRESH_CASE(follows_the_search_path), FRESH_CASE(passes_over_other_hardware_and_types),
          FRESH_CASE(short_stacks_keep_the_heuristic), FRESH_CASE(rows_name_their_kernel_and_stack),
          FRESH_CASE(costs_are_found_like_parameters), CASE(tables_can_name_all_that_is_tuned),
          FRESH_CASE(no_break_spaces_in_a_name_are_blanks), FRESH_CASE(off_ends_the_search_path),
          FRESH_CASE(faults_cost_a_message_and_the_row), FRESH_CASE(every_shipped_row_is_used),
          CASE(reads_what_spreadsheets_save), CASE(absent_parameters_get_their_fallback),
          CASE(names_the_line_and_the_cause), CASE(another_file_gets_few_messages), CASE(survives_mutations))
