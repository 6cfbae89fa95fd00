/* Messages, ranks and synthetic stacks, for the benchmarks and the tuner. */
#include "formats/synthetic.h"
#include "model/launcher.h"

const char* c_dbcsr_acc_last_error(void) { return reported_cause(); }

void c_dbcsr_acc_set_message_handler(void (*handler)(const char* message)) { set_message_handler(handler); }

static status_t get_ranks(c_dbcsr_acc_ranks_t* ranks) {
  REQUIRE_POINTER(ranks);
  *ranks = launcher_ranks();
  return 0;
}

int c_dbcsr_acc_get_ranks(c_dbcsr_acc_ranks_t* ranks) { return REPORT(get_ranks(ranks)); }

static status_t check_synthetic(const c_dbcsr_acc_synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack) {
  REQUIRE_POINTER(stack);
  *stack = (c_dbcsr_acc_stack_t){0};
  REQUIRE_POINTER(synthetic);
  return synthetic_check(synthetic);
}

int c_dbcsr_acc_stack_generate(const c_dbcsr_acc_synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack) {
  const status_t status = check_synthetic(synthetic, stack);
  return REPORT(status ? status : synthetic_generate(*synthetic, stack));
}

int c_dbcsr_acc_stack_outline(c_dbcsr_acc_synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack) {
  const status_t status = check_synthetic(synthetic, stack);
  return REPORT(status ? status : synthetic_outline(synthetic, stack));
}
