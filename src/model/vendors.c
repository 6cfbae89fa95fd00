#include "model/vendors.h"

#include "util/numbers.h"

#include <stdio.h>
#include <string.h>

/* ---- NVIDIA ---- */

/* Consumer cards have the instructions too, but run them no faster than their few FP64 units. */
static matrix_unit_t nvidia_matrix_unit(int capability, int compiled_for) {
  const bool is_fast = capability == 80 || capability == 90 || capability == 100;
  if (!is_fast || compiled_for < 80) return MATRIX_NONE;
  return compiled_for >= 90 ? MATRIX_MMA_16 : MATRIX_MMA_8;
}

static int nvidia_waves(int capability) {
  if (capability == 75) return 8;
  const bool is_for_data_centres = capability <= 80 || capability == 90 || capability / 10 == 10;
  return is_for_data_centres ? 16 : 12;
}

void describe_nvidia(hardware_t* hardware, int capability, int compiled_for, int cuda_version) {
  enum { CUDA_11_4 = 11040, CUDA_12 = 12000 };
  snprintf(hardware->info.arch, sizeof hardware->info.arch, "sm_%d", capability);
  hardware->vendor = VENDOR_NVIDIA;
  hardware->lanes = 32;
  hardware->unit = (compute_unit_t){.schedulers = 4,
                                    .waves = nvidia_waves(capability),
                                    .registers = 512,
                                    .register_granule = 8,
                                    .thread_registers = 255};
  hardware->nvidia_capability = compiled_for;
  hardware->matrix_unit = nvidia_matrix_unit(capability, compiled_for);
  hardware->has_cache_policies = compiled_for >= 80 && cuda_version >= CUDA_11_4;
  hardware->has_bulk_add = compiled_for >= 90 && cuda_version >= CUDA_12;
  hardware->has_early_start = hardware->has_bulk_add && hardware->dialect == DIALECT_CUDA;
}

/* ---- AMD ---- */

/* The first line whose prefix matches counts. On RDNA the drivers count a pair of compute units as one. */
static const struct {
  const char* prefix;
  int lanes, waves, registers, register_granule;
  bool is_for_fp64; /* it has the matrix instruction and the atomic addition */
} amd_archs[] = {
    {"gfx90a", 64, 8, 512, 8, true},      {"gfx94", 64, 8, 512, 8, true},
    {"gfx95", 64, 8, 512, 8, true},       {"gfx1100", 32, 16, 1536, 24, false},
    {"gfx1101", 32, 16, 1536, 24, false}, {"gfx1151", 32, 16, 1536, 24, false},
    {"gfx120", 32, 16, 1536, 24, false},  {"gfx1", 32, 16, 1024, 16, false},
    {"", 64, 10, 256, 4, false},
};

void describe_amd(hardware_t* hardware, const char* target) {
  int row = 0;
  while (strncmp(target, amd_archs[row].prefix, strlen(amd_archs[row].prefix)) != 0) row++;
  snprintf(hardware->info.arch, sizeof hardware->info.arch, "%.*s", (int)strcspn(target, ":"), target);
  hardware->vendor = VENDOR_AMD;
  hardware->lanes = amd_archs[row].lanes;
  hardware->unit = (compute_unit_t){.schedulers = 4,
                                    .waves = amd_archs[row].waves,
                                    .registers = amd_archs[row].registers,
                                    .register_granule = amd_archs[row].register_granule,
                                    .thread_registers = 256};
  hardware->matrix_unit = amd_archs[row].is_for_fp64 ? MATRIX_MFMA : MATRIX_NONE;
  hardware->has_amd_atomics = amd_archs[row].is_for_fp64;
}

/* ---- Intel ---- */

/* A wave has 128 registers, each as wide as the least sub-group. Left to itself, the compiler shares them
 * among 32 lanes. */
void describe_intel(hardware_t* hardware, int engines, int least_sub_group) {
  enum { LANES = 16, WAVES = 8, WAVE_REGISTERS = 128 };
  const int registers = WAVE_REGISTERS * min_int(least_sub_group, LANES) / LANES;
  hardware->vendor = VENDOR_INTEL;
  hardware->lanes = LANES;
  hardware->info.compute_units = max_int(1, hardware->info.compute_units / engines);
  hardware->unit = (compute_unit_t){.schedulers = engines,
                                    .waves = WAVES,
                                    .registers = WAVES * registers,
                                    .register_granule = registers,
                                    .thread_registers = registers};
}

/* ---- Others ---- */

/* These are guesses: modest ones for a GPU, and for a CPU such as rule out no parameters. */
void describe_other(hardware_t* hardware) {
  hardware->vendor = VENDOR_OTHER;
  hardware->lanes = 32;
  while (hardware->lanes > hardware->max_threads) hardware->lanes /= 2;
  hardware->unit = (compute_unit_t){.schedulers = 4,
                                    .waves = 16,
                                    .registers = 512,
                                    .register_granule = 8,
                                    .thread_registers = hardware->info.is_gpu ? 128 : 255};
}
