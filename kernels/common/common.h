/* Elements, and buffer arguments. */
#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* What the last piece holds, if `total` is cut into pieces of `piece`. */
#define LAST_PIECE(total, piece) (((total)-1) % (piece) + 1)

/* PARTS is 2 for a complex type. */
typedef struct __attribute__((aligned(REAL_BYTES * PARTS))) {
  REAL part[PARTS];
} element_t;

/* A buffer arrives as a base and a byte offset, since OpenCL cannot pass a pointer into one. */
#define INPUT(name) GLOBAL const char* __restrict__ name##_base, int64 name##_offset
/* An input that says where the others are read. The compiler may load from an INPUT before
 * await_earlier_kernel, but not from this. */
#define LIST(name) GLOBAL const char *name##_base, int64 name##_offset
#define OUTPUT(name) GLOBAL char *name##_base, int64 name##_offset
#define BUFFER(type, name) ((GLOBAL type*)(name##_base + name##_offset))

/* Of a word in which other threads may be setting bits. */
#define read_bits(word) set_bits(word, 0)

/* A kernel that starts early is placed on the device before the stream's previous one has made its results
 * visible, which hides a microsecond. This waits for them. */
FUNCTION void await_earlier_kernel() {
#if STARTS_EARLY
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
