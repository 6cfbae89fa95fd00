/* Listing block products as stacks. A task's products go by block of C and then along k. So they come in
 * runs, and the tasks of a superblock share their blocks of B. */
enum { SHORT_ENTRY = 3, LONG_ENTRY = 6 }; /* the ints of a uniform and of a mixed stack's entry */

/* What a task does, or after the prefix sums, what all before it do. A product's volume is m n k. The listed
 * products are those that are done, except in a dense pair, where they are those to subtract. */
typedef struct {
  int64 listed, done, done_volume;
} tally_t;

typedef struct {
  tally_t before;
  int first_pair, first_group;
  int m, n, k;
  int entry_ints;
} bin_t;

/* What counting and listing both go through. An item is a task, and a lane takes a block of its segment. So
 * the lanes read the same blocks of A, and neighbouring ones of B. */
typedef struct {
  operands_view_t operands;
  GLOBAL const super_t* c_supers;
  GLOBAL const segment_t* c_segments;
  GLOBAL const pair_t* pairs;
  GLOBAL const numbering_t* numbering;
} tasks_view_t;

/* Which products the tasks list. */
typedef struct {
  int npairs, chunk;
  int shapes; /* the bins from here on are dense */
  int subtracts;
} listing_rules_t;

typedef struct {
  int first_pair, end_pair;
  int is_dense, tests;
  int m, n;
  unsigned row;
  segment_t c;
} task_t;

/* The products of a task into one block. */
typedef struct {
  unsigned short listed, done;
  int depth; /* the sum of k over those that are done */
} run_t;

FUNCTION int pair_of_task(tasks_view_t tasks, int npairs, int number) {
  int pair = 0;
  BISECT(pair, npairs, tasks.numbering[middle + 1].tasks <= number)
  return pair;
}

FUNCTION task_t task_at(tasks_view_t tasks, listing_rules_t rules, int first_pair, int number) {
  const int64 key = tasks.pairs[first_pair].key;
  const super_t c = tasks.c_supers[lower_of(key)];
  const int rank = (int)(number - tasks.numbering[first_pair].tasks),
            is_dense = upper_of(key) >= rules.shapes;
  const task_t task = {
      first_pair,
      end_of_pairs(tasks.pairs, rules.npairs, first_pair, is_dense ? LONGEST_CHUNK : rules.chunk),
      is_dense,
      is_dense ? rules.subtracts : tasks.operands.a_needs != 0,
      c.m,
      c.n,
      bit_of_rank(rank, c.rows),
      tasks.c_segments[c.first_segment + rank]};
  return task;
}

/* A pair's products into one block of C, as bits along k. */
typedef struct {
  segment_t a;
  super_t b;
  unsigned listed, done;
} products_of_pair_t;

FUNCTION products_of_pair_t products_into(operands_view_t operands, pair_t pair, task_t task,
                                          unsigned column) {
  const super_t a = operands.a.grid.supers[pair.a];
  products_of_pair_t products = {{0, 0, 0, 0}, operands.b.grid.supers[pair.b], 0, 0};
  if (!(a.rows & task.row) || !(products.b.columns & column)) return products;
  products.a = operands.a.segments[segment_of(a, task.row)];
  const unsigned inners = products.a.columns & operands.b.column_bits[column_of(products.b, column)];
  products.done = task.tests ? passing_inners(operands, products.a, products.b, column, inners) : inners;
  products.listed = task.is_dense ? inners & ~products.done : products.done;
  return products;
}

/* There may be more items than tasks. */
typedef struct {
  tasks_view_t tasks;
  GLOBAL int* first_pairs; /* of each task */
  GLOBAL run_t* runs;      /* STRIP for each task */
  int items;
  listing_rules_t rules;
} count_products_t;

STEP(count_products) {
  const tasks_view_t tasks = args->tasks;
  const int first_pair = pair_of_task(tasks, args->rules.npairs, thread.item);
  if (thread.lane == 0) args->first_pairs[thread.item] = first_pair;
  if (first_pair == args->rules.npairs) return;
  const task_t task = task_at(tasks, args->rules, first_pair, thread.item);
  FOR_LANES(rank, count_bits(task.c.columns)) {
    const unsigned column = bit_of_rank(rank, task.c.columns);
    run_t run = {0, 0, 0};
    for (int i = task.first_pair; i < task.end_pair; i++) {
      const products_of_pair_t products = products_into(tasks.operands, tasks.pairs[i], task, column);
      run.listed += count_bits(products.listed);
      run.done += count_bits(products.done);
      run.depth += count_bits(products.done) * products.b.m;
    }
    args->runs[(int64)thread.item * STRIP + rank] = run;
  }
}

typedef struct {
  tasks_view_t tasks;
  GLOBAL const int* first_pairs;
  GLOBAL const run_t* runs;
  GLOBAL tally_t* tallies;
  int items;
  listing_rules_t rules;
} tally_task_t;

STEP(tally_task) {
  const int first_pair = args->first_pairs[thread.item];
  tally_t tally = {0, 0, 0};
  if (first_pair < args->rules.npairs) {
    const task_t task = task_at(args->tasks, args->rules, first_pair, thread.item);
    for (int rank = 0; rank < count_bits(task.c.columns); rank++) {
      const run_t run = args->runs[(int64)thread.item * STRIP + rank];
      tally.listed += run.listed;
      tally.done += run.done;
      tally.done_volume += (int64)task.m * task.n * run.depth;
    }
  }
  args->tallies[thread.item] = tally;
}

/* An item is a bin, or the end of the last. One with enough to list of one shape gets short entries. */
typedef struct {
  tasks_view_t tasks;
  GLOBAL const tally_t* before;
  GLOBAL bin_t* bins;
  int items, npairs, shapes, inner_kinds, column_kinds;
  int64 least_volume, entry_volume; /* an entry takes as long as so much more arithmetic */
} describe_bin_t;

STEP(describe_bin) {
  const tasks_view_t tasks = args->tasks;
  const int first = search_pairs(tasks.pairs, args->npairs, key_of(thread.item, 0));
  const int end = search_pairs(tasks.pairs, args->npairs, key_of(thread.item + 1, 0));
  const tally_t before = args->before[tasks.numbering[first].tasks],
                after = args->before[tasks.numbering[end].tasks];
  bin_t bin = {before, first, (int)tasks.numbering[first].groups, 0, 0, 0, LONG_ENTRY};
  if (first < end) {
    const super_t a = tasks.operands.a.grid.supers[tasks.pairs[first].a];
    bin.m = a.m;
    bin.n = tasks.operands.b.grid.supers[tasks.pairs[first].b].n;
    bin.k = a.n;
    const int kind_of_c = thread.item % args->shapes / args->inner_kinds;
    const int has_one_shape = thread.item % args->inner_kinds != OTHER_KIND &&
                              kind_of_c % args->column_kinds != OTHER_KIND &&
                              kind_of_c / args->column_kinds != OTHER_KIND;
    const int64 least_entries = args->least_volume / ((int64)bin.m * bin.n * bin.k + args->entry_volume);
    if (has_one_shape && after.listed - before.listed > least_entries) bin.entry_ints = SHORT_ENTRY;
  }
  args->bins[thread.item] = bin;
}

/* Writes the products from `first` to `end`. Each has room for a long entry, and a bin with short ones packs
 * them at the start of its room. */
typedef struct {
  tasks_view_t tasks;
  GLOBAL const int* first_pairs;
  GLOBAL const run_t* runs;
  GLOBAL const tally_t* before;
  GLOBAL const bin_t* bins;
  GLOBAL int* entries;
  int items;
  listing_rules_t rules;
  int64 first, end;
} list_products_t;

typedef struct __attribute__((aligned(16))) {
  int of[4];
} four_ints_t;

/* Each lane of a device writes to a place of its own, and a store then takes as long for four ints as for
 * one. */
typedef struct {
  GLOBAL int* next;
  int unaligned; /* ints that are still to be written one by one */
  int held;      /* the last so many of `recent` */
  four_ints_t recent;
} writer_t;

FUNCTION void write_int(writer_t* writer, int value) {
  if (writer->unaligned > 0) {
    writer->unaligned--;
    *writer->next++ = value;
    return;
  }
  for (int i = 0; i < 3; i++) writer->recent.of[i] = writer->recent.of[i + 1];
  writer->recent.of[3] = value;
  if (++writer->held < 4) return;
  *(GLOBAL four_ints_t*)writer->next = writer->recent;
  writer->next += 4;
  writer->held = 0;
}

FUNCTION void finish_writing(writer_t* writer) {
  for (int i = 1; i < 4; i++)
    if (4 - i <= writer->held) *writer->next++ = writer->recent.of[i];
}

/* `product` is the number of the first, and `shift` is where the entry of product 0 would lie. */
FUNCTION void list_run(const list_products_t* args, task_t task, int rank, int64 product, int64 shift,
                       int entry_ints, int lanes) {
  enum { ALL = 1 << 30 };
  const operands_view_t operands = args->tasks.operands;
  const unsigned column = bit_of_rank(rank, task.c.columns);
  const int64 start = shift + larger(product, args->first) * entry_ints;
  writer_t writer = {args->entries + start, lanes > 1 ? (int)(-start & 3) : ALL, 0, {{0, 0, 0, 0}}};
  for (int i = task.first_pair; i < task.end_pair; i++) {
    const products_of_pair_t products = products_into(operands, args->tasks.pairs[i], task, column);
    const int k = products.b.m;
    for (unsigned rest = products.listed; rest; rest &= rest - 1, product++) {
      if (product < args->first || product >= args->end) continue;
      if (entry_ints == LONG_ENTRY) {
        write_int(&writer, task.m);
        write_int(&writer, task.n);
        write_int(&writer, k);
      }
      write_int(&writer, element_of(products.a, lowest_bit(rest), task.m * k));
      write_int(&writer, element_of(operands.b.segments[segment_of(products.b, lowest_bit(rest))], column,
                                    k * task.n));
      write_int(&writer, task.c.first_element + rank * (task.m * task.n));
    }
  }
  finish_writing(&writer);
}

STEP(list_products) {
  const int64 first = args->before[thread.item].listed, end = args->before[thread.item + 1].listed;
  if (larger(first, args->first) >= smaller(end, args->end)) return;
  const task_t task = task_at(args->tasks, args->rules, args->first_pairs[thread.item], thread.item);
  GLOBAL const bin_t* bin = args->bins + upper_of(args->tasks.pairs[task.first_pair].key);
  GLOBAL const run_t* runs = args->runs + (int64)thread.item * STRIP;
  const int64 start = larger(bin->before.listed, args->first);
  int64 product = first;
  int counted = 0;
  FOR_LANES(rank, count_bits(task.c.columns)) {
    for (; counted < rank; counted++) product += runs[counted].listed;
    if (runs[rank].listed)
      list_run(args, task, rank, product, (start - args->first) * LONG_ENTRY - start * bin->entry_ints,
               bin->entry_ints, thread.lanes);
  }
}
