/* NVML's queries under the prefixes hpcmNvml and HPCM_NVML_. On cuda the driver's library answers.
 * Elsewhere the device's properties do, and a sensor gives HPCM_NVML_ERROR_NOT_SUPPORTED. */
#ifndef HPCM_NVML_H
#define HPCM_NVML_H

#include <hpcm/generated/nvml_types.h>

typedef struct hpcmNvmlMemory_t {
  unsigned long long total, free, used;
} hpcmNvmlMemory_t;

typedef struct hpcmNvmlUtilization_t {
  unsigned int gpu, memory;
} hpcmNvmlUtilization_t;

typedef struct hpcmNvmlPciInfo_t {
  char busIdLegacy[16];
  unsigned int domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[HPCM_NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
} hpcmNvmlPciInfo_t;

#include <hpcm/generated/nvml_functions.h>

#endif
