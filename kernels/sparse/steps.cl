/* One kernel runs all steps of a family, so that a first call waits for few compiles. OpenCL cannot pass a
 * struct with pointers, so a step's arguments arrive in pieces. The host defines EACH_STEP, EACH_BUFFER and
 * EACH_WORD. */
#define BUFFER_PARAMETER(i) OUTPUT(buffer##i),
#define WORD_PARAMETER(i) int64 word##i,
#define BUFFER_OR_NULL(i) (given >> i & 1 ? BUFFER(char, buffer##i) : 0),
#define WORD(i) word##i,

#define RUN_STEP(number, name, nbuffers)                                                                     \
  case number: {                                                                                             \
    GLOBAL char* const buffers[] = {EACH_BUFFER(BUFFER_OR_NULL)};                                            \
    union {                                                                                                  \
      name##_t args;                                                                                         \
      struct {                                                                                               \
        GLOBAL char* buffers[nbuffers];                                                                      \
        int64 words[WORDS];                                                                                  \
      } pieces;                                                                                              \
    } both;                                                                                                  \
    UNROLLED (i, nbuffers) both.pieces.buffers[i] = buffers[i];                                              \
    UNROLLED (i, WORDS) both.pieces.words[i] = words[i];                                                     \
    const name##_t args = both.args;                                                                         \
    if (item < args.items) name(&args, thread);                                                              \
    break;                                                                                                   \
  }

KERNEL NAME(EACH_BUFFER(BUFFER_PARAMETER) EACH_WORD(WORD_PARAMETER) int given, int step, int lane_bits) {
  const int64 words[] = {EACH_WORD(WORD)};
  const int64 number = (int64)group_id() * THREADS + thread_id(), item = number >> lane_bits;
  const thread_t thread = {(int)item, (int)(number & ((1 << lane_bits) - 1)), 1 << lane_bits};
  await_earlier_kernel();
  switch (step) { EACH_STEP(RUN_STEP) }
}
