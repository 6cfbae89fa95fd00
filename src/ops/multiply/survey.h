/* One quick pass over the host's entries of a batch. */
#pragma once

#include "model/batch.h"

/* Fails with the first invalid entry. Otherwise gives the largest m, n and k. */
status_t survey_entries(const batch_t* batch, dims_t* largest);
