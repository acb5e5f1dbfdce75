"""Builds programs for the cpu device and runs them."""

import re
import shutil
import sys
import unittest

from workspace import HERE, Workspace

COMPILERS = [name for name in ("g++", "clang++-22") if shutil.which(name)] or ["c++"]
LOOP = (
    "::hpcm::cpu::threadLoop<::hpcm::cpu::Form::simd>([=](const ::uint3 threadIdx, "
    "const ::uint3 blockIdx, const ::dim3 blockDim, const ::dim3 gridDim) "
    "mutable __attribute__((always_inline)) -> void { %s });"
)


class Cpu(Workspace):
    def install_lowerer(self, old: str = "", new: str = "", status: int = 0) -> None:
        """A stand-in for hpc-migrate, which records its arguments and replaces one text."""
        self.write(
            "prefix/bin/hpc-migrate",
            f"#!{sys.executable}\n"
            "import sys\n"
            "print(*sys.argv[1:], file=open('lower.txt', 'w'))\n"
            f"open(sys.argv[5], 'w').write(open(sys.argv[2]).read().replace({old!r}, {new!r}))\n"
            f"sys.exit({status})\n",
        )
        (self.bin / "hpc-migrate").chmod(0o755)

    def test_every_form_of_launch(self) -> None:
        self.install_lowerer()
        for compiler in COMPILERS:
            flags = "-std=c++11 --extended-lambda -Xcompiler -Wall,-Wextra,-Werror"
            self.start(f"hpcm-c++ {flags} '{HERE}/launches.cu'", HPCM_CXX=compiler)
            self.assertEqual(self.start("./a.out"), "done\n")

    def test_c_and_cuda_in_steps(self) -> None:
        self.assertIn("[cpu-fibers]", self.start("hpcm-c++ -dc -DVALUE=7 -arch=sm_35 kernel.cu"))
        self.start("hpcm-cc -std=c99 -pedantic -Wall -Wextra -Werror -c main.c")
        self.start("hpcm-c++ -dlink kernel.o -o device.o")
        self.start("hpcm-c++ -lib kernel.o -o libkernel.a")
        self.start("hpcm-cc main.o device.o -L. -lkernel -lcudart -lmpi -o app")
        self.assertEqual(self.start("./app"), "7 32 4\n")
        libraries = re.findall(r"^\s*(lib\S+)", self.start("ldd app"), re.MULTILINE)
        self.assertIn("libhpcm_cpu.so", libraries)
        self.assertEqual([name for name in libraries if re.search("cuda|mpi", name)], [])

    def test_lowered_unit_is_what_runs(self) -> None:
        self.install_lowerer("*to = 7;", LOOP % "*to = 8;")
        (self.folder / "scratch").mkdir()
        self.write("value.h", "#define VALUE 7\n")
        printed = self.start(
            "hpcm-c++ -std=c++17 -include value.h -MMD kernel.cu main.c -MF app.d -o app",
            TMPDIR=str(self.folder / "scratch"),
        )
        self.assertEqual(printed, "")
        self.assertEqual(self.start("./app"), "8 32 4\n")
        self.assertRegex(
            self.read("lower.txt"),
            r"^lower .*\.ii --forms=\w+ -o .*\.ii -- .*c\+\+17 -include value.h",
        )
        self.assertEqual(list((self.folder / "scratch").iterdir()), [])

    def test_dependencies_name_the_object(self) -> None:
        self.install_lowerer()
        (self.folder / "out").mkdir()
        self.write("value.h", "")
        self.write("unit.cpp", '#include "value.h"\n__global__ void kernel() {}\n')
        self.start("hpcm-c++ -x cu -MMD -c unit.cpp -o out/unit.o")
        self.assertEqual(self.read("out/unit.d").split(), ["out/unit.o:", "unit.cpp", "value.h"])
        listed = self.start("hpcm-c++ -x cu -MM unit.cpp -odir out")
        self.assertEqual(listed.split(), ["out/unit.o:", "unit.cpp", "value.h"])

    def test_status_of_lowering(self) -> None:
        self.install_lowerer(status=1)
        self.start("hpcm-c++ -DVALUE=7 -c kernel.cu", 1)
        self.assertFalse((self.folder / "kernel.o").exists())
        self.install_lowerer("*to = 7;", "half written", status=2)
        self.assertIn("[cpu-fibers]", self.start("hpcm-c++ -DVALUE=7 kernel.cu main.c"))
        self.assertEqual(self.start("./a.out"), "7 32 4\n")

    def test_guarded_loops_are_vectorized_with_plain_flags(self) -> None:
        body = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] += s * b[i];"
        self.install_lowerer("BODY;", LOOP % body)
        self.write("axpy.cu", "__global__ void axpy(float *a, float *b, float s, int n) { BODY; }")
        for compiler in COMPILERS:
            self.start("hpcm-c++ -O2 -S axpy.cu", HPCM_CXX=compiler)
            if "x86_64" in self.start(f"{compiler} -dumpmachine"):
                self.assertRegex(self.read("axpy.s"), r"vmulps.*%[yz]mm")
            self.assertNotRegex(self.read("axpy.s"), "fmadd|fmla")

    def test_device_variables_belong_to_their_file(self) -> None:
        self.write(
            "variables.h",
            """
            template <class A, class B> struct Pair { A a; B b; };
            __constant__ int table[2] = {N, N};
            int __device__ __align__(16) first = N, second;
            __device__ __managed__ Pair<int, char> pair;
            namespace space { __device__ struct { int n; } unnamed; }
            __device__ int (*pointer)(int);
            __device__ struct Type { __device__ int operator()() { return 1; } };
            static __device__ int own;
            static int *place() { auto f = [] __device__ { return &own; }; return f(); }
            """,
        )
        self.write(
            "one.cu",
            '#define N 1\n#include "variables.h"\n'
            "extern __device__ int declared;\n__device__ int declared = 100;\n"
            "__device__ int other() { return table[1] + first + declared; }\n",
        )
        self.write(
            "two.cu",
            '#define N 10\n#include "variables.h"\n__device__ int other();\n'
            'int main() { printf("%d %d\\n", table[1] + first, other()); }\n',
        )
        self.start("hpcm-c++ one.cu two.cu")
        self.assertEqual(self.start("./a.out"), "20 102\n")
        self.assertIn("multiple definition", self.start("hpcm-c++ -rdc=true one.cu two.cu", 1))

    def test_host_source_is_the_preprocessed_one(self) -> None:
        self.start("hpcm-c++ -cuda -DVALUE=7 kernel.cu")
        self.assertIn("*to = 7;", self.read("kernel.cu.cpp.ii"))

    def test_launch_by_address_needs_the_compiler(self) -> None:
        self.write(
            "untyped.cu",
            "__global__ void k() {}\nint main() { return hpcmLaunchKernel((void *)k, 1, 1, 0); }",
        )
        self.start("hpcm-c++ untyped.cu")
        self.assertRegex(self.start("./a.out", -6), "untyped.cu:2: error: .* by its address")

    def test_every_cooperating_function_has_a_row(self) -> None:
        table = (HERE / "../../../api/kernel.txt").read_text(encoding="utf-8")
        rows = set(re.findall(r"intrinsic \| (\w+) \| (?:barrier|warp|atomic|fence)", table))
        self.write("empty.cu", "")
        text = self.start("hpcm-c++ -E empty.cu")
        parts = re.findall(r'/(?:atomics|cooperation)\.h".*?\n(.*?)(?=^# \d)', text, re.M | re.S)
        names = set(re.findall(r"\b(__[a-z]\w+|atomic[A-Z]\w+)\s*\(", "".join(parts)))
        helpers = re.compile("__builtin_|__atomic_|__sync_val|__trap|atomicUpdate")
        self.assertEqual({name for name in names if not helpers.match(name)}, rows)

    def test_each_side_has_its_own_cuda_arch_without_the_compiler(self) -> None:
        self.write("arch.h", "#ifdef __CUDA_ARCH__\n#define VALUE __CUDA_ARCH__\n#endif\n")
        for compiler in ("g++", "clang++-22"):
            if shutil.which(compiler):
                self.start("hpcm-c++ -include arch.h kernel.cu main.c", HPCM_CXX=compiler)
                self.assertEqual(self.start("./a.out").split()[0], "750")


if __name__ == "__main__":
    unittest.main()
