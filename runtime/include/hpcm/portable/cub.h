// Stands in for CUB's headers. It is written in CUDA's kernel language, so that it serves every
// device that has no CUB of its own.
#ifndef HPCM_PORTABLE_CUB_H
#define HPCM_PORTABLE_CUB_H

#include <hpcm/portable/cub/allocator.h>
#include <hpcm/portable/cub/basics.h>

#ifdef __HPCMCC__
#include <hpcm/portable/cub/block.h>
#include <hpcm/portable/cub/block_sort.h>
#include <hpcm/portable/cub/block_transfer.h>
#include <hpcm/portable/cub/device_reduce.h>
#include <hpcm/portable/cub/device_scan.h>
#include <hpcm/portable/cub/device_sort.h>
#include <hpcm/portable/cub/warp.h>
#endif

#endif
