#include "backend/driver/rtc.h"

#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

status_t rtc_bind(rtc_api_t* api, void* library, const char* prefix) {
  const symbol_t symbols[] = {
      {"GetErrorString", &api->error_string}, {"CreateProgram", &api->create},
      {"DestroyProgram", &api->destroy},      {"CompileProgram", &api->compile},
      {"GetProgramLogSize", &api->log.size},  {"GetProgramLog", &api->log.get},
  };
  for (int i = 0; i < COUNT_OF(symbols); i++) {
    char name[64];
    snprintf(name, sizeof name, "%s%s", prefix, symbols[i].name);
    TRY(library_bind(library, &(symbol_t){name, symbols[i].slot}, 1));
  }
  return 0;
}

static status_t fetch(const rtc_api_t* api, void* program, rtc_output_t output, binary_t* binary) {
  int error = output.size(program, &binary->size);
  if (!error) {
    if (!(binary->data = calloc(1, binary->size + 1))) return fail_host_memory(binary->size);
    if (!(error = output.get(program, binary->data))) return 0;
    free(binary->data);
  }
  binary->data = NULL;
  return fail(DBCSR_ACC_ERROR_KERNEL, "the compiler gave no output: %s", api->error_string(error));
}

status_t rtc_compile(const rtc_api_t* api, rtc_output_t code, const char* options, const char* source,
                     binary_t* binary) {
  char text[sizeof((hardware_t*)NULL)->options], *rest = text;
  const char* words[16];
  int nwords = 0;
  snprintf(text, sizeof text, "%s", options);
  while (rest && nwords < COUNT_OF(words)) words[nwords++] = strsep(&rest, " ");

  void* program = NULL;
  int error = api->create(&program, source, "kernel", 0, NULL, NULL);
  if (error) return fail(DBCSR_ACC_ERROR_KERNEL, "the compiler did not start: %s", api->error_string(error));
  status_t status;
  if ((error = api->compile(program, nwords, words))) {
    binary_t log = {0};
    fetch(api, program, api->log, &log);
    status = fail(DBCSR_ACC_ERROR_KERNEL, "%s: %s", api->error_string(error),
                  log.data ? (char*)log.data : "no log");
    free(log.data);
  } else {
    status = fetch(api, program, code, binary);
  }
  api->destroy(&program);
  return status;
}
