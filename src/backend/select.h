/* The backends of this build, and the choice among them. */
#pragma once

#include "backend/backend.h"

#define BACKEND_NUMBER(name) BACKEND_NUMBER_##name,
enum { EACH_BACKEND(BACKEND_NUMBER) NBACKENDS };

extern const backend_t* const backends[NBACKENDS];

/* Looks for the backend's libraries and devices on the first call. */
const probe_t* backend_probe(int backend);

/* What `auto` takes. Fails if a GPU is visible that no backend can use. */
status_t backend_automatic(int* backend);

/* What DBCSR_ACC_BACKEND selects. A named backend that is absent sets `backend` and fails; other failures set
 * it to -1. */
status_t backend_selected(int* backend);

/* Says, once in a job, if `auto` passed over a GPU or found none. For when the host really uses a device. */
void backend_explain_choice(void);

/* The devices that the selected backend offers. */
int backend_device_count(int backend);
