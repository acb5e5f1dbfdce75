/* Structs that are ours on every back end, so that they keep the fields that CUDA has removed. */
#ifndef HPCM_DEVICE_STRUCTS_H
#define HPCM_DEVICE_STRUCTS_H

#define HPCMRT_CB

typedef struct hpcmUUID_t {
  char bytes[16];
} hpcmUUID_t;

typedef struct hpcmDeviceProp {
  char name[256];
  hpcmUUID_t uuid;
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  size_t sharedMemPerBlockOptin;
  size_t sharedMemPerMultiprocessor;
  size_t totalConstMem;
  size_t memPitch;
  size_t textureAlignment;
  int major;
  int minor;
  int multiProcessorCount;
  int warpSize;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int maxThreadsPerMultiProcessor;
  int maxBlocksPerMultiProcessor;
  int regsPerBlock;
  int regsPerMultiprocessor;
  int clockRate;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int deviceOverlap;
  int asyncEngineCount;
  int concurrentKernels;
  int kernelExecTimeoutEnabled;
  int integrated;
  int canMapHostMemory;
  int computeMode;
  int ECCEnabled;
  int pciBusID;
  int pciDeviceID;
  int pciDomainID;
  int tccDriver;
  int unifiedAddressing;
  int streamPrioritiesSupported;
  int managedMemory;
  int concurrentManagedAccess;
  int pageableMemoryAccess;
  int isMultiGpuBoard;
  int cooperativeLaunch;
  int memoryPoolsSupported;
  /* Room for more fields, with no change of size. */
  int reserved[64];
} hpcmDeviceProp;

typedef struct hpcmPointerAttributes {
  enum hpcmMemoryType type;
  int device;
  void *devicePointer;
  void *hostPointer;
  /* As before CUDA 11: managed memory is device memory with isManaged set. */
  enum hpcmMemoryType memoryType;
  int isManaged;
} hpcmPointerAttributes;

#endif
