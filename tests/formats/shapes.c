/* The reader of shapes. */
#include "harness.h"
#include "mutate.h"
#include "shapes/reader.h"

#include <stdio.h>
#include <stdlib.h>

static char warnings[4096]; /* of the latest reading */

static void keep_warning(const char* message) {
  const size_t length = strlen(warnings);
  snprintf(warnings + length, sizeof warnings - length, "%s\n", message);
}

/* Gives the items as "MxNxK[@size][=flops] ". */
static const char* describe(const shape_list_t* shapes) {
  enum { MOST_SHOWN = 30 };
  static char listing[1 << 16];
  CHECK(shapes->count > 0);
  char* end = listing;
  for (int i = 0; i < shapes->count && shapes->count <= MOST_SHOWN; i++) {
    const named_t* item = &shapes->items[i];
    if (item->stack_file) end += sprintf(end, "stack:");
    if (item->mixed) end += sprintf(end, "mixed:");
    if (item->shape.type != dbcsr_type_real_8) end += sprintf(end, "%s:", type_name(item->shape.type));
    end += sprintf(end, "%dx%dx%d", item->shape.m, item->shape.n, item->shape.k);
    if (item->size) end += sprintf(end, "@%d", item->size);
    if (item->flops > 0) end += sprintf(end, "=%.0f", item->flops);
    end += sprintf(end, " ");
  }
  if (shapes->count > MOST_SHOWN) sprintf(end, "%d shapes", shapes->count);
  return listing;
}

/* Gives the shapes, or else the error. */
static const char* of_words(const char* const* words, int nwords) {
  c_dbcsr_acc_set_message_handler(keep_warning);
  shapes_set_warning_handler(keep_warning);
  *warnings = '\0';
  shapes_set_error("%s", "");
  shape_list_t shapes = {0};
  const char* result =
      shapes_read(words, nwords, dbcsr_type_real_8, &shapes) ? describe(&shapes) : shapes_error();
  shape_list_free(&shapes);
  CHECK(*result);
  return result;
}

static const char* quoted(const char* text) { return of_words(&text, 1); }

static const char* unquoted(const char* text) {
  char copy[256], *rest = NULL;
  const char* words[64];
  int count = 0;
  snprintf(copy, sizeof copy, "%s", text);
  for (char* word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    words[count++] = word;
  return of_words(words, count);
}

static const char* in_file(const char* text) { return quoted(file_holding(text, strlen(text))); }

#define CHECK_GIVES(found, expected) CHECK_THAT(!strcmp(found, expected), "got \"%s\"", found)

static void reads_groups_of_sizes(void) {
  static const char* const cases[][2] = {
      {"7 11, 17", "7x7x7 7x7x11 7x11x7 7x11x11 11x7x7 11x7x11 11x11x7 11x11x11 17x17x17 "},
      {"4 10 15, 6 7 8, 23", "55 shapes"},
      {"4 10 15 , 6 7 8 ,23,", "55 shapes"},
      {"4,5,13 9,22", "35 shapes"},
      {"4,5,13, 9,22", "35 shapes"},
      {"4,5,13 1 2", "35 shapes"},
      {"4,5,13 13,26 23", "35 shapes"},
      {"4, 5", "4x4x4 5x5x5 "},
      {"5 5 5x5x5", "5x5x5 "},
      {"1 2 3 4", "64 shapes"},
      {"5x5x5,13x13x13", "5x5x5 13x13x13 "},
      {"5x5x5;13X4X2", "5x5x5 13x4x2 "},
      {"5 x 13 x 4, 9, 2x3x4", "5x13x4 9x9x9 2x3x4 "},
      {"Float:5x5x5@70,5x5x5", "float:5x5x5@70 5x5x5 "},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    CHECK_GIVES(quoted(cases[i][0]), cases[i][1]);
    CHECK_GIVES(unquoted(cases[i][0]), cases[i][1]);
  }
}

static void refuses_words_with_the_cause(void) {
  static const char* const cases[][2] = {
      {"7 11,17", "'7 11,17' is ambiguous"},
      {"4 10 15,6 7 8", "'10 15,6' is ambiguous"},
      {"4;5", "'4;5' is not a block size"},
      {"5.5", "'5.5' is not a block size"},
      {"absent.out", "a file or a folder"},
      {"0", "must be from 1 to 32768"},
      {"5x99999999999999999999x5", "must be from 1 to 32768"},
      {"5x5", "'5x5' is no shape"},
      {"5x5x5x5", "is no shape"},
      {"5x5x5@0", "the count after @"},
      {"5x5x5@1,500", "no thousands separator"},
      {"1,200x5x5", "is not a block size"},
      {"half:5x5x5", "unknown type 'half'"},
      {", ,", "is empty"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) CHECK_CONTAINS(unquoted(cases[i][0]), cases[i][1]);
  char sizes[256], *end = sizes;
  for (int size = 1; size <= 47; size++) end += sprintf(end, "%d ", size);
  CHECK_CONTAINS(quoted(sizes), "limit of 100000 shapes");
}

static const char list[] =
    "\xef\xbb\xbf# shapes\r\n7x11x7 # most\r\n\r\n\"11x11x11\";7x11x7\t2 x 3 x 4@9,\r\n";

static void reads_lists(void) {
  CHECK_GIVES(in_file(list), "7x11x7 11x11x11 2x3x4@9 ");
  CHECK_GIVES(in_file("2x2x2\r3\302\240x\302\2403x3"), "2x2x2 3x3x3 ");
  CHECK_CONTAINS(in_file("5x5x5\n#N/A\n"), ":2: '#N/A' is no shape");
  CHECK_CONTAINS(in_file("5x5x5\n5 13 23\n"), ":2: '5' could be a block size, a dimension or a count");
  CHECK_CONTAINS(in_file("My shapes\n5x5x5\n"), ":1: 'My' is no shape");
  CHECK_CONTAINS(in_file("# nothing\n"), "lists no shapes");
}

static void reads_tables(void) {
  CHECK_GIVES(in_file("K;Remark;M;N\n4;\"a;b\";5;13\n"), "5x13x4 ");
  CHECK_CONTAINS(warnings, "the type is double");
  CHECK_GIVES(in_file("m\tn\tk\tType\n2\t3\t4\tFloat\n2\t3\t4\tcdouble\n"), "float:2x3x4 cdouble:2x3x4 ");
  CHECK_GIVES(warnings, "");
  CHECK_CONTAINS(in_file("type,m,n,k\nhalf,5,4,4\n"), ":2: unknown type 'half'");
  CHECK_CONTAINS(in_file("m,n,k\n5,,4\n"), ":2: n is '', not a whole number");
  CHECK_CONTAINS(in_file("m,n,k\n#REF!,3,4\n"), ":2: m is '#REF!'");
  CHECK_CONTAINS(in_file("m,n,k\n1,500,3,4\n"), ":2: the row has 4 cells, but there are 3 columns");
  CHECK_CONTAINS(in_file("m,n,k,M\n1,2,3,4\n"), "two columns are named m");
}

static void refuses_totals(void) {
  CHECK_CONTAINS(in_file("m,n,k\n2,3,4\n5,5,5\n7,8,9\n"), ":4: the last row holds the totals");
  CHECK_CONTAINS(in_file("name,m,n,k\na,2,3,4\nTotal,2,3,4\n"), ":3: this is a row of totals");
  CHECK_GIVES(in_file("type,m,n,k\ndouble,4,4,4\ndouble,5,5,5\ndouble,9,9,9\n"), "4x4x4 5x5x5 9x9x9 ");
}

static void reads_the_most_shapes_from_one_line(void) {
  char *line = malloc((MOST_NAMED_SHAPES + 1) * sizeof "100x100x100,"), *end = line;
  for (int i = 0; i < MOST_NAMED_SHAPES; i++)
    end += sprintf(end, "%dx%dx%d,", 1 + i % 100, 1 + i / 100 % 100, 1 + i / 10000);
  CHECK_GIVES(in_file(line), "100000 shapes");
  sprintf(end, "1x1x99");
  CHECK_CONTAINS(in_file(line), "limit of 100000 shapes");
  free(line);
}

static const char output[] = " DBCSR| Multiplication stack size                                   30000\n"
                             " 1 2 3\n"
                             " -                     DBCSR STATISTICS                      -\n"
                             " COUNTER                         TOTAL       BLAS       SMM       ACC\n"
                             " flops     7 x     7 x     7    686000       0.0%      0.0%    100.0% (*)\n"
                             " flops    11 x10000 x    11   16940000       0.0%    100.0%      0.0%\n"
                             " flops inhomo. stacks                0       0.0%      0.0%      0.0%\n"
                             " flops total             17.626000E+06       0.0%     96.1%      3.9%\n"
                             " matmuls total                    1007       0.0%      0.7%     99.3%\n"
                             " number of processed stacks          4       0.0%     50.0%     50.0%\n"
                             " average stack size                          0.0       3.5     500.0\n"
                             " marketing flops         20.000000E+06\n";

static void reads_the_output_of_a_run(void) {
  CHECK_GIVES(in_file(output), "11x10000x11@252=16940000 7x7x7@252=686000 ");
  char twice[2 * sizeof output];
  sprintf(twice, "%s%s", output, output);
  CHECK_GIVES(in_file(twice), "11x10000x11@252=33880000 7x7x7@252=1372000 ");
  CHECK_GIVES(in_file(" COUNTER                         CPU      ACC   ACC%\n"
                      " number of processed stacks        6        4   40.0\n"
                      " matmuls total                   100      900   90.0\n"
                      " flops  13 x   13 x   13         200     3000   93.8\n"),
              "13x13x13@100=3200 ");
  CHECK_GIVES(in_file("0: flops 5 x 5 x 5 250 0.0% 0.0% 100.0%\n0: average stack size 0.0 0.0 17.6\n"),
              "5x5x5@18=250 ");
  CHECK_CONTAINS(in_file("- DBCSR STATISTICS -\n flops total 0.0E+00\n"), "list no shape");
  CHECK_GIVES(in_file(" matmuls  4 x  5 x  6   10   20   66.7\n flops total 2400 4800 66.7\n"),
              "4x5x6=7200 ");
  CHECK_GIVES(warnings, "");
  CHECK_CONTAINS(in_file(" DBCSR| CPU Multiplication driver XSMM\n"), "needs its DBCSR STATISTICS");
}

static const char own_table[] =
    "dbcsr_acc: dbcsr_multiply on rank 0\r\n"
    "dbcsr_acc: rank 0: work                    calls  entries  flops  share  seconds  GFLOP/s  kernel\r\n"
    "dbcsr_acc: rank 0: multiply double mixed       1       10 ~2e+04  20.0%  0.1  1  smm_double_mixed\r\n"
    "dbcsr_acc: rank 0: multiply double 5x5x5       2      200  5e+04  50.0%  0.1  1  smm_double_5x5x5\r\n"
    "dbcsr_acc: rank 0: multiply cfloat 2x3x4       1      100  19200  19.2%  0.1  1  smm_cfloat_2x3x4\r\n"
    "dbcsr_acc: rank 0: transpose double 5x5        1       70      0   0.0%  0.1  -  "
    "transpose_double_5x5\r\n"
    "dbcsr_acc: rank 0: multiply double 9x9x9       1        7      0   0.0%    -  -  declined\r\n"
    "dbcsr_acc: rank 4: multiply double 5x5x5       1       40  1e+04  99.0%  0.1  1  smm_double_generic\r\n"
    "dbcsr_acc: multiply double 6x6x6 runs on smm_double_6x6x6 (heuristic)\r\n";

static void reads_the_librarys_own_table(void) {
  static const char shapes[] = "5x5x5@70=60000 mixed:15x15x15@70=20000 cfloat:2x3x4@70=19200 ";
  const char* rows = strchr(own_table, '\n');
  CHECK_GIVES(in_file(rows), shapes);
  char both[sizeof output + sizeof own_table];
  sprintf(both, "%s%s", output, own_table);
  CHECK_GIVES(in_file(both), shapes);
  sprintf(both, "%s%s", output, rows); /* with no stand-in */
  CHECK_GIVES(in_file(both), "11x10000x11@252=16940000 7x7x7@252=686000 ");
  CHECK_CONTAINS(in_file("DBCSR STATISTICS\n flops total 0.0E+00\n"), "run with DBCSR_ACC_VERBOSE=1");
  CHECK_CONTAINS(in_file("dbcsr_acc: dbcsr_multiply on rank 0\n"), "needed no stacks");
}

static void a_mixed_shape_stands_for_mixed_stacks(void) {
  CHECK_GIVES(in_file(" flops 4 x 4 x 4 12800 0.0%\n flops inhomo. stacks 38400 100.0%\n"
                      " flops total 51.200000E+03 75.0%\n"),
              "mixed:6x6x6=38400 4x4x4=12800 ");
  CHECK_CONTAINS(warnings, "75% of the flops are in mixed stacks");
  CHECK_GIVES(in_file("DBCSR STATISTICS\n flops inhomo. stacks 20000 100.0%\n flops total 20000 100.0%\n"
                      " matmuls inhomo. stacks 10 100.0%\n"),
              "mixed:15x15x15=20000 ");
  CHECK_GIVES(
      in_file(" matmuls inhomo. stacks 10 0 0.0\n flops 4 x 4 x 4 128 0 0.0\n flops total 20128 0 0.0\n"),
      "mixed:15x15x15=20000 4x4x4=128 ");
}

static void warns_of_rows_that_are_missing(void) {
  CHECK_GIVES(in_file("DBCSR STATISTICS\n flops 4 x 4 x 4 128 0.0%\n flops 9 x 9 x 9 14"), "4x4x4=128 ");
  CHECK_CONTAINS(warnings, ":3: the row of 9x9x9 is skipped, since the file ends within it");
  CHECK_CONTAINS(warnings, "cut off");
  CHECK_GIVES(in_file(" flops 4 x 4 x 4 128 0.0%\n flops 9 x 9 x 9 ***** 0.0%\n flops 1 x 1 x 40000 2 0.0%\n"
                      " flops total 512 0.0%\n"),
              "4x4x4=128 ");
  CHECK_CONTAINS(warnings, ":2: the row of 9x9x9 is skipped, since its count is no number");
  CHECK_CONTAINS(warnings, ":3: the row of 1x1x40000 is skipped, since its blocks are too large");
  CHECK_CONTAINS(warnings, "only 25% of the run's flops");
}

static const char stack[] = "# dbcsr_acc stack of my run\n# dbcsr_acc on node=17\n"
                            "# dbcsr_acc stack version=1 type=float flops=0012\n2 3 4 0 1\n1 3 4 1 1 1\n";

static void reads_stack_files(void) {
  CHECK_GIVES(in_file(stack), "stack:mixed:float:2x3x4@1=12 ");
  CHECK_GIVES(in_file("2 3 4 1 1\n2 3 4 1 1 1\n"), "stack:2x3x4@1 ");
  CHECK_CONTAINS(in_file("2 3 4 1 2\n2 3 4 1 1 1\n"), "ends after 1 of the 2 entries");
}

static void opens_the_files_of_each_release(void) {
  CHECK_GIVES(quoted(RELEASED "/0.1.0/record"), "stack:5x13x5@600=1170000 stack:mixed:13x13x13@600=463884 ");
  CHECK_GIVES(quoted(RELEASED "/0.2.0/record"), "stack:5x13x5@40=26000 stack:5x13x5@150=97500 "
                                                "stack:5x13x5@600=390000 stack:mixed:13x13x13@200=151336 ");
  CHECK_GIVES(quoted(RELEASED "/0.2.0/pocl.csv"), "4x4x4 ");
  CHECK_CONTAINS(warnings, ":3: the row of the mixed kernel names no shape");
  CHECK_GIVES(in_file("type,m,n,k,kernel\n,,,,sparse\ndouble,4,4,4,shaped\n"), "4x4x4 ");
  CHECK_CONTAINS(quoted(RELEASED), "holds no .stack, .txt or .out file");
}

/* of_words() checks that each gives shapes or a cause; the sanitizers check the rest. */
static void survives_mutations(void) {
  const char* const samples[] = {
      list, output, own_table, stack, "4 10, 6,7,8 float:2x3x4@5 1 x 2 x 3", "type,m,n,k\nfloat,1,2,3\n"};
  static mutant_t mutant;
  for (int seed = 0; seed < fuzz_runs(3000); seed++) {
    mutate(samples[seed % COUNT_OF(samples)], seed, &mutant);
    quoted(file_holding(mutant.data, mutant.size));
    char* words = strndup(mutant.data, mutant.size);
    if (strchr(words, ' ')) quoted(words); /* one word might name a real file */
    free(words);
  }
}

TEST_MAIN(CASE(reads_groups_of_sizes), CASE(refuses_words_with_the_cause), CASE(reads_lists),
          CASE(reads_the_most_shapes_from_one_line), CASE(reads_the_output_of_a_run), CASE(reads_stack_files),
          CASE(opens_the_files_of_each_release), CASE(reads_tables), CASE(refuses_totals),
          CASE(a_mixed_shape_stands_for_mixed_stacks), CASE(warns_of_rows_that_are_missing),
          CASE(reads_the_librarys_own_table), CASE(survives_mutations))
