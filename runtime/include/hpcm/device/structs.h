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
  int maxTexture1D;
  int maxTexture1DLinear;
  int maxTexture1DLayered[2];
  int maxTexture2D[2];
  int maxTexture2DLinear[3];
  int maxTexture2DLayered[3];
  int maxTexture3D[3];
  int globalL1CacheSupported;
  int localL1CacheSupported;
  int multiGpuBoardGroupID;
  int hostNativeAtomicSupported;
  int singleToDoublePrecisionPerfRatio;
  int computePreemptionSupported;
  int canUseHostPointerForRegisteredMem;
  int hostRegisterSupported;
  int pageableMemoryAccessUsesHostPageTables;
  int directManagedMemAccessFromHost;
  int persistingL2CacheMaxSize;
  int accessPolicyMaxWindowSize;
  /* CUDA 13 has no launches that span devices, so this is 0. */
  int cooperativeMultiDeviceLaunch;
  size_t texturePitchAlignment;
  size_t surfaceAlignment;
  size_t reservedSharedMemPerBlock;
  /* Room for more fields, with no change of size. */
  int reserved[30];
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
