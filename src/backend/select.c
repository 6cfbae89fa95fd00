#include "backend/select.h"

#include "model/settings.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { CPU = NBACKENDS - 1 };

const backend_t* const backends[NBACKENDS] = {&cuda_backend, &hip_backend, &opencl_backend, &cpu_backend};

void probe_note(probe_t* probe, const char* format, ...) {
  char line[sizeof probe->libraries / 4];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  const size_t used = strlen(probe->libraries);
  snprintf(probe->libraries + used, sizeof probe->libraries - used, "%s%s", used ? "\n" : "", line);
}

const probe_t* backend_probe(int backend) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static probe_t probes[NBACKENDS];
  static atomic_bool probed[NBACKENDS];
  probe_t* probe = &probes[backend];
  if (probed[backend]) return probe;
  pthread_mutex_lock(&lock);
  if (!probed[backend] && backends[backend]->probe(probe)) {
    probe->ndevices = probe->ngpus = 0;
    snprintf(probe->reason, sizeof probe->reason, "%s", failure_cause());
  }
  probed[backend] = true;
  pthread_mutex_unlock(&lock);
  return probe;
}

status_t backend_automatic(int* backend) {
  int broken = -1;
  for (*backend = 0; *backend < CPU; ++*backend) {
    const probe_t* probe = backend_probe(*backend);
    if (probe->ngpus > 0) return 0;
    if (probe->sees_gpu && broken < 0) broken = *backend;
  }
  if (broken < 0) return 0;
  *backend = -1;
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE,
              "a GPU is visible, but the %s backend cannot use it: %s; DBCSR_ACC_BACKEND=cpu runs without it",
              backends[broken]->name, backend_probe(broken)->reason);
}

/* Says so if `auto` passed over a GPU, or found none. */
static void explain_automatic(int backend) {
  if (backend == CPU) say("no GPU is visible: using the cpu backend");
  for (int i = 0; i < backend; i++)
    if (backend_probe(i)->sees_gpu && backend_probe(i)->ngpus == 0)
      say("using %s, since %s cannot use the GPU: %s", backends[backend]->name, backends[i]->name,
          backend_probe(i)->reason);
}

static status_t choose(int* backend) {
  *backend = -1;
  TRY(settings_check());
  const char* name = settings()->backend;
  if (!name) return backend_automatic(backend);
  for (*backend = 0; *backend < CPU && strcmp(backends[*backend]->name, name) != 0;) ++*backend;
  const probe_t* probe = backend_probe(*backend);
  if (probe->ndevices > 0) return 0;
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the %s backend is unavailable: %s", name, probe->reason);
}

status_t backend_selected(int* backend) {
  static atomic_int chosen = -1;
  if ((*backend = chosen) >= 0) return 0;
  TRY(choose(backend));
  if (atomic_exchange(&chosen, *backend) < 0 && !settings()->backend) explain_automatic(*backend);
  return 0;
}

int backend_device_count(int backend) {
  const probe_t* probe = backend_probe(backend);
  /* Ranks share out the devices by number, and `auto` must not hand one of them an OpenCL CPU. */
  return settings()->backend || backend == CPU ? probe->ndevices : probe->ngpus;
}
