/* All steps of a sparse product in one kernel, so that a first call waits for one compile. */
#define BUFFER_PARAMETER(type, name) OUTPUT(name),
#define INTEGER_PARAMETER(type, name) type name,
#define TAKE_BUFFER(type, name) work.name = BUFFER(type, name);
#define TAKE_INTEGER(type, name) work.name = name;
#define RUN_STEP(name, function)                                                                             \
  case name: function(&work, item, lane); break;

KERNEL NAME(EACH_BUFFER(BUFFER_PARAMETER) EACH_INTEGER(INTEGER_PARAMETER) REAL real, REAL imaginary) {
  const int64 thread = (int64)group_id() * THREADS + thread_id();
  if (thread >> lane_bits >= items) return;
  const int item = (int)(thread >> lane_bits), lane = (int)(thread & ((1 << lane_bits) - 1));
  work_t work;
  EACH_BUFFER(TAKE_BUFFER)
  EACH_INTEGER(TAKE_INTEGER)
  work.real = real;
  work.imaginary = imaginary;
  switch (step) { EACH_STEP(RUN_STEP) }
}
