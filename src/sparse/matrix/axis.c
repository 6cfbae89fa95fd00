#include "sparse/matrix/axis.h"

#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "util/numbers.h"

#include <stdlib.h>

/* ---- Cutting an axis into strips ---- */

/* The block rows of one size. */
typedef struct {
  int count, kind;
  int left, strip, strip_width; /* within one part: those still to place, and where the next goes */
} size_class_t;

/* The sizes with the most rows of elements get a kind of their own. Size 0 has no products, and needs none.
 */
static void choose_kinds(axis_t* axis, size_class_t* by_size) {
  for (int size = 0; size <= axis->largest; size++) by_size[size].kind = OTHER_KIND;
  for (axis->nkinds = 0; axis->nkinds < MOST_KINDS; axis->nkinds++) {
    int best = 0;
    for (int size = 1; size <= axis->largest; size++)
      if (by_size[size].kind == OTHER_KIND &&
          (int64)size * by_size[size].count > (int64)best * by_size[best].count)
        best = size;
    if (best == 0) break;
    by_size[best].kind = axis->nkinds;
    axis->kinds[axis->nkinds].size = best;
  }
}

static int part_of(const axis_t* axis, int i) { return axis->parts ? axis->parts[i] : 0; }

/* -1 after the last. */
static int next_part(const axis_t* axis, int part) {
  int next = -1;
  for (int i = 0; i < axis->count; i++)
    if (part_of(axis, i) > part && (next < 0 || part_of(axis, i) < next)) next = part_of(axis, i);
  return next;
}

/* Gives the rows of one part their slots, in further strips. Those of one size are about equally wide. */
static void place_part(axis_t* axis, int part, size_class_t* by_size, int* slots) {
  for (int i = 0; i < axis->count; i++) by_size[axis->sizes[i]].left += part_of(axis, i) == part;
  for (size_class_t* rows = by_size; rows <= by_size + axis->largest; rows++) {
    rows->strip = axis->nstrips;
    rows->strip_width = even_piece(max_int(1, rows->left), STRIP);
    axis->nstrips += ceil_div(rows->left, rows->strip_width);
    if (rows->kind < axis->nkinds)
      axis->kinds[rows->kind].widest = max_int(axis->kinds[rows->kind].widest, rows->strip_width);
  }
  for (int i = axis->count - 1; i >= 0; i--) {
    if (part_of(axis, i) != part) continue;
    size_class_t* rows = &by_size[axis->sizes[i]];
    const int place = --rows->left;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every size got a width above */
    slots[i] = (rows->strip + place / rows->strip_width) * STRIP + place % rows->strip_width;
  }
}

/* The strips, the slots and the indices make one allocation. */
static status_t send_strips(engine_t* engine, axis_t* axis, const size_class_t* by_size, const int* slots) {
  const size_t bytes = axis->nstrips * (sizeof(strip_t) + STRIP * sizeof(int)) + axis->count * sizeof(int);
  strip_t* on_device = NULL;
  TRY(pool_allocate(engine, bytes, (void*)&on_device));
  const int* device_slots = (const int*)(on_device + axis->nstrips);
  axis->view = (axis_view_t){on_device, device_slots, device_slots + axis->count};
  strip_t* strips = calloc(1, bytes + sizeof(strip_t));
  if (!strips) return fail_host_memory(bytes);
  int* indices = (int*)memcpy(strips + axis->nstrips, slots, axis->count * sizeof(int)) + axis->count;
  for (int i = 0; i < axis->count; i++) {
    strip_t* strip = &strips[slots[i] / STRIP];
    indices[slots[i]] = i;
    *strip = (strip_t){axis->sizes[i], by_size[axis->sizes[i]].kind, strip->count + 1,
                       strip->odd | (i % 2 ? bit_of_slot(slots[i]) : 0), part_of(axis, i)};
  }
  const status_t status = transfer_send(engine, strips, on_device, bytes);
  free(strips);
  return status;
}

static status_t cut_into_strips(engine_t* engine, axis_t* axis, size_class_t* by_size, int* slots) {
  enum { MOST_PARTS = 1024 };
  for (int i = 0; i < axis->count; i++) by_size[axis->sizes[i]].count++;
  choose_kinds(axis, by_size);
  for (int part = next_part(axis, -1), parts = 1; part >= 0; part = next_part(axis, part), parts++) {
    REQUIRE(parts <= MOST_PARTS, "the rows or the columns have more than %d different parts", MOST_PARTS);
    place_part(axis, part, by_size, slots);
    axis->last_part = part;
  }
  return send_strips(engine, axis, by_size, slots);
}

static status_t create(engine_t* engine, const char* name, const int* sizes, const int* parts, int count,
                       axis_t** created) {
  axis_t described = {.holders = 1, .count = count};
  for (int i = 0; i < count; i++) {
    REQUIRE(sizes[i] >= 0 && sizes[i] <= DBCSR_ACC_MAX_DIM, "%s holds %d, and a size must be from 0 to %d",
            name, sizes[i], DBCSR_ACC_MAX_DIM);
    REQUIRE(!parts || (parts[i] >= 0 && parts[i] <= DBCSR_ACC_SPARSE_MAX_ROWS),
            "a part is %d, and must be from 0 to %d", parts[i], DBCSR_ACC_SPARSE_MAX_ROWS);
    described.largest = max_int(described.largest, sizes[i]);
    described.extent += sizes[i];
  }
  const size_t bytes = sizeof(axis_t) + (parts ? 2 : 1) * (count * sizeof(int));
  axis_t* axis = malloc(bytes);
  if (!axis) return fail_host_memory(bytes);
  *axis = described;
  for (int i = 0; i < count; i++) axis->sizes[i] = sizes[i];
  if (parts) axis->parts = memcpy(axis->sizes + count, parts, count * sizeof(int));
  size_class_t* by_size = calloc(axis->largest + 1, sizeof *by_size);
  int* slots = calloc(count + 1, sizeof *slots);
  const status_t status =
      by_size && slots ? cut_into_strips(engine, axis, by_size, slots) : fail_host_memory(bytes);
  free(by_size);
  free(slots);
  if (status) {
    free(axis);
    return status;
  }
  pool_hold(engine, axis->view.strips);
  *created = axis;
  return 0;
}

/* ---- Sharing ---- */

static bool has_sizes(const axis_t* axis, const int* sizes, int count) {
  if (!axis || axis->count != count) return false;
  return count == 0 || axis->sizes == sizes || memcmp(axis->sizes, sizes, count * sizeof(int)) == 0;
}

static bool has_parts(const axis_t* axis, const int* parts) {
  if (axis->parts == parts) return true;
  return axis->parts && parts && memcmp(axis->parts, parts, axis->count * sizeof(int)) == 0;
}

static bool is_axis_for(const axis_t* axis, const int* sizes, const int* parts, int count) {
  return has_sizes(axis, sizes, count) && has_parts(axis, parts);
}

/* A program has few axes, and many matrices on them. The list is in the order of last use. */
status_t axis_find(engine_t* engine, const char* name, const int* sizes, const int* parts, int count,
                   axis_t** found) {
  axis_t** recent = engine->recent_axes;
  int place = 0;
  while (place < RECENT_AXES - 1 && !is_axis_for(recent[place], sizes, parts, count)) place++;
  *found = recent[place];
  if (!is_axis_for(*found, sizes, parts, count)) {
    TRY(create(engine, name, sizes, parts, count, found));
    axis_let_go(engine, recent[place]);
  }
  for (; place > 0; place--) recent[place] = recent[place - 1];
  recent[0] = *found;
  return 0;
}

void axis_hold(axis_t* axis) {
  if (axis) axis->holders++;
}

void axis_let_go(engine_t* engine, axis_t* axis) {
  if (!axis || --axis->holders > 0) return;
  pool_let_go(engine, axis->view.strips);
  free(axis);
}

void axes_forget(engine_t* engine) {
  for (int i = 0; i < RECENT_AXES; i++) {
    axis_let_go(engine, engine->recent_axes[i]);
    engine->recent_axes[i] = NULL;
  }
}

status_t axes_match_in_size(const char* name, const axis_t* axis, const char* other_name,
                            const axis_t* other) {
  if (has_sizes(axis, other->sizes, other->count)) return 0;
  REQUIRE(axis->count == other->count, "there are %d block %s, but %d block %s", axis->count, name,
          other->count, other_name);
  int i = 0;
  while (axis->sizes[i] == other->sizes[i]) i++;
  return fail(DBCSR_ACC_ERROR_ARGUMENT,
              "the block %s and the block %s differ in size: %d against %d, after %d that agree", name,
              other_name, axis->sizes[i], other->sizes[i], i);
}

status_t axes_match(const char* name, const axis_t* axis, const char* other_name, const axis_t* other) {
  TRY(axes_match_in_size(name, axis, other_name, other));
  REQUIRE(has_parts(axis, other->parts), "the block %s and the block %s differ in their parts", name,
          other_name);
  return 0;
}

status_t axis_starts(const axis_t* axis, int64** starts) {
  int64* sums = *starts = calloc(axis->count + 1, sizeof *sums);
  if (!sums) return fail_host_memory(axis->count * sizeof *sums);
  for (int i = 0; i < axis->count; i++) sums[i + 1] = sums[i] + axis->sizes[i];
  return 0;
}

/* ---- Limits ---- */

bounds_t bounds_of_all(const axis_t* axis) {
  return (bounds_t){0, axis->count - 1, 0, axis->count ? axis->sizes[axis->count - 1] : 0};
}

bool bounds_are_all(bounds_t bounds, const axis_t* axis) {
  const bounds_t all = bounds_of_all(axis);
  return memcmp(&bounds, &all, sizeof all) == 0;
}

/* The block row that holds an element, and the element's place in it. */
static int locate(const axis_t* axis, int64 element, int* place) {
  int index = 0;
  for (; element >= axis->sizes[index]; index++) element -= axis->sizes[index];
  *place = (int)element;
  return index;
}

status_t bounds_of(const char* name, c_dbcsr_acc_range_t range, const axis_t* axis, bounds_t* bounds) {
  const long long extent = axis->extent, end = range.end ? range.end : extent;
  REQUIRE(range.first >= 0 && range.first <= end && end <= extent,
          "the limits of %s are %lld and %lld, and must ascend from 0 to at most %lld", name, range.first,
          range.end, extent);
  *bounds = bounds_of_all(axis);
  if (range.first == end && extent > 0) {
    bounds->last = -1;
    return 0;
  }
  if (range.first > 0) bounds->first = locate(axis, range.first, &bounds->skipped);
  if (end < extent) {
    bounds->last = locate(axis, end - 1, &bounds->reached);
    bounds->reached++;
  }
  return 0;
}
