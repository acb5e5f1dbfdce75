"""Compiles and links for the cuda device. Nothing here needs a GPU."""

import os
import shlex
import sys
import unittest

from workspace import HERE, Workspace

NVCC = os.environ["TEST_NVCC"]
SKIPPED = 77


class Cuda(Workspace):
    device = "cuda"

    def test_every_form_of_launch_links(self) -> None:
        printed = self.start(
            f"hpcm-c++ -std=c++11 --extended-lambda -arch=sm_35 -ccbin mpicxx '{HERE}/launches.cu' "
            "-Xcompiler -Wall -cudart static -lnvToolsExt"
        )
        self.assertIn("[dead-gpu-target]", printed)
        libraries = self.start("ldd a.out")
        self.assertIn("libhpcm_cuda.so", libraries)
        self.assertNotRegex(libraries, "libhpcm_cpu|not found")

    def test_optimized_code_links(self) -> None:
        self.start(f"hpcm-c++ -Werror all-warnings -DUNOPTIMIZED '{HERE}/optimized.cu'")

    def test_messages_have_their_kernels(self) -> None:
        library = self.bin.parent / "lib/libhpcm_cuda_messages.so"
        self.assertIn(b".nv_fatbin", library.read_bytes())

    def test_ptx_is_the_original(self) -> None:
        text = """
            template <class T> __global__ void scale(T *to, const T *__restrict__ from) {
              %s;
              stage[threadIdx.x] = from[threadIdx.x];
              __syncthreads();
              to[threadIdx.x] = SUM * stage[0] + sizeof(TEXT);
            }
            void run(float *to) { %s(to, to); }"""
        flags = r"""-ptx '-DSUM=max(1\,2)' '-DTEXT="a b"' unit.cu -o"""
        self.write("unit.cu", text % ("extern __shared__ T stage[]", "scale<<<1, {2, 3, 1}>>>"))
        self.start(f"{shlex.quote(NVCC)} {flags} original.ptx")
        self.write(
            "unit.cu", text % ("HPCM_DYNAMIC_SHARED(T, stage)", "hpcmLaunch(scale, 1, {2, 3, 1})")
        )
        self.start(f"hpcm-c++ {flags} migrated.ptx")
        self.assertIn("ld.global.nc", self.read("original.ptx"))
        self.assertEqual(self.read("migrated.ptx"), self.read("original.ptx"))

    def test_relocatable_code_links_and_back_ends_do_not_mix(self) -> None:
        self.start("hpcm-c++ -dc -DVALUE=7 -MMD kernel.cu")
        self.assertRegex(self.read("kernel.d"), r"^kernel.o ?: kernel.cu")
        self.start("hpcm-cc -std=c99 -c main.c")
        self.start("hpcm-c++ main.o kernel.o -lcudart")
        self.start("hpcm-c++ -dlink kernel.o -o device.o")
        self.start("hpcm-cc main.o kernel.o device.o")
        self.start("hpcm-cc -c main.c", HPCM_DEVICE="cpu")
        self.assertIn("hpcm_object_needs_device_cpu", self.start("hpcm-c++ main.o kernel.o", 1))


if __name__ == "__main__":
    if not NVCC:
        print("skipped: the runtime was built without a CUDA toolkit")
        sys.exit(SKIPPED)
    unittest.main()
