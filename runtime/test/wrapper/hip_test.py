"""Compiles and links for the hip device. Nothing here needs a GPU."""

import os
import sys
import unittest

from workspace import HERE, Workspace

SKIPPED = 77


class Hip(Workspace):
    device = "hip"

    def test_every_form_of_launch_links(self) -> None:
        self.start(
            f"hpcm-c++ -std=c++11 --extended-lambda -arch=sm_35 -ccbin mpicxx '{HERE}/launches.cu' "
            "-Xcompiler -Wall -Xptxas -v --use_fast_math -cudart static -lnvToolsExt -lcuda",
            HPCM_HIP_ARCH="gfx90a",
        )
        self.assertIn(b"amdhsa--gfx90a", (self.folder / "a.out").read_bytes())
        libraries = self.start("ldd a.out")
        self.assertIn("libhpcm_hip.so", libraries)
        self.assertNotRegex(libraries, "libhpcm_cpu|libcuda|not found")

    def test_names_have_the_meaning_that_cuda_gives_them(self) -> None:
        self.start(f"hpcm-c++ -c '{HERE}/cuda_meanings.cu' '-DTEXT=\"a b\"'")

    def test_optimized_code_links(self) -> None:
        self.start(f"hpcm-c++ -DUNOPTIMIZED '{HERE}/optimized.cu'", HPCM_HIP_ARCH="gfx90a")

    def test_messages_have_their_kernels(self) -> None:
        library = self.bin.parent / "lib/libhpcm_hip_messages.so"
        self.assertIn(b"amdhsa--gfx90a", library.read_bytes())

    def test_flags_are_translated(self) -> None:
        shown = self.start(
            "hpcm-c++ -show -c -gencode arch=compute_35,code=sm_35 -ftz=true -fmad=false kernel.cu",
            HPCM_HIP_ARCH="gfx908,gfx1030",
        )
        for flag in ("arch=gfx908", "arch=gfx1030", "flush-denormals", "-ffp-contract=off"):
            self.assertIn(flag, shown)
        self.assertNotIn("_35", shown)
        self.assertIn("sm_70", self.start("hpcm-c++ -c kernel.cu", 1, HPCM_HIP_ARCH="sm_70"))
        self.assertIn("no PTX", self.start("hpcm-c++ -ptx kernel.cu", 1))

    def test_openmp_runs_beside_the_host_compilers(self) -> None:
        count = "int %s() { int n = 0;\n#pragma omp parallel num_threads(2) reduction(+ : n)\n"
        count = "#include <omp.h>\n" + count + "n += omp_get_num_threads(); return n; }\n"
        self.write("plain.cpp", count % "other")
        self.write("both.cu", count % "own" + "int other(); int main() { return own() + other(); }")
        self.start("hpcm-c++ -Xcompiler -fopenmp plain.cpp both.cu")
        self.start("./a.out", 8)

    def test_errors_have_cudas_names_with_or_without_a_gpu(self) -> None:
        self.write(
            "errors.c",
            """#include <hpcm/cuda.h>
            #include <stdio.h>
            int main(void) {
              hpcmError_t error = hpcmSetDevice(-7);
              int version = 0;
              hpcmRuntimeGetVersion(&version);
              printf("%s %d ", hpcmGetErrorName(error), hpcmGetLastError() == error);
              printf("%d", version);
              return 0;
            }""",
        )
        self.start("hpcm-cc errors.c")
        self.assertRegex(self.start("./a.out"), "cudaError(InvalidDevice|NoDevice) 1 12000$")

    def test_relocatable_code_links_and_back_ends_do_not_mix(self) -> None:
        self.write("seven.cu", "__device__ int seven() { return 7; }")
        self.write("seven.h", "__device__ int seven();")
        self.start("hpcm-c++ -dc '-DVALUE=seven()' -include seven.h -MMD kernel.cu seven.cu")
        self.assertRegex(self.read("kernel.d"), r"^kernel.o ?:[^:]* kernel.cu")
        self.start("hpcm-c++ -dlink kernel.o seven.o -o device.o")
        self.start("hpcm-cc -std=c99 main.c kernel.o seven.o device.o -lcudart")
        self.assertIn(b"amdhsa--gfx", (self.folder / "a.out").read_bytes())
        self.start("hpcm-c++ -lib kernel.o seven.o -o libboth.a")
        self.start("hpcm-c++ --nvcc main.c -L. -lboth")
        self.start("hpcm-cc -c main.c", HPCM_DEVICE="cpu")
        self.assertIn("hpcm_object_needs_device_cpu", self.start("hpcm-c++ main.o", 1))


if __name__ == "__main__":
    if not os.environ["TEST_HIPCC"]:
        print("skipped: the runtime was built without HIP")
        sys.exit(SKIPPED)
    unittest.main()
