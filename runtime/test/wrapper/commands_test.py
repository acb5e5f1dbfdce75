"""What the wrappers make of a command line, and what they refuse."""

import unittest

from workspace import Workspace


class Commands(Workspace):
    def shown(self, arguments: str, **settings: str) -> list[str]:
        return self.start(f"hpcm-c++ -show {arguments}", 0, **settings).split()

    def test_replaced_libraries_are_dropped(self) -> None:
        words = self.shown(
            "a.o -lcudart -lmpi -lnvToolsExt -lcublas /x/libmpi.so.40 libmpix.a -lz -lcudart_static"
        )
        self.assertEqual(words[:4], ["c++", "a.o", "libmpix.a", "-lz"])
        self.assertEqual([word for word in words if "cuda" in word or "-lmpi" in word], [])
        self.assertIn("-lhpcm_cpu", words)

    def test_host_compiler(self) -> None:
        self.assertEqual(self.start("hpcm-cc -show -c main.c").split()[0], "cc")
        for ccbin in ("mpicxx", "/opt/mpi/bin/mpic++", "hpcm-c++"):
            self.assertEqual(self.shown(f"-ccbin {ccbin} -c kernel.cu")[0], "c++")
        self.assertEqual(self.shown("-ccbin true -c kernel.cu")[0], "true")
        self.assertIn("[missing-ccbin]", self.shown("-ccbin /site/g++-4.8 -c kernel.cu"))
        self.assertEqual(self.shown("-c a.cpp", HPCM_CXX="env g++")[:2], ["env", "g++"])

    def test_another_compilers_options_are_kept_for_that_compiler(self) -> None:
        line = "-qopenmp -fp-model precise -c a.cpp"
        self.assertEqual(self.shown(line, HPCM_CXX="/opt/intel/icpx")[1:4], line.split()[:3])
        warning, command = self.start(f"hpcm-c++ -show {line}").splitlines()
        self.assertRegex(warning, r"-fp-model precise.* \[foreign-option\]$")
        self.assertRegex(command, r"^c\+\+ -fopenmp -c -DHPCM_DEVICE_CPU ")

    def test_an_algorithms_header_declares_thrusts_policy(self) -> None:
        self.write("sum.cu", "#include <thrust/reduce.h>\nauto policy = thrust::device;\n")
        self.assertEqual(self.start("hpcm-c++ -fsyntax-only sum.cu"), "")

    def test_kernels_are_optimized_unless_asked_not_to_be(self) -> None:
        def levels(arguments: str) -> list[str]:
            return [word for word in self.shown(arguments) if word.startswith("-O")]

        self.assertEqual(levels("-c kernel.cu"), ["-O3"])
        self.assertEqual(levels("-c -O0 kernel.cu")[-1], "-O0")
        self.assertEqual(levels("-c -G kernel.cu"), [])
        self.assertEqual(levels("-c a.cpp"), [])

    def test_queries_need_no_input(self) -> None:
        self.assertRegex(self.start("hpcm-cc --version"), r"^hpcm-cc [\d.]+ \(device cpu")
        self.assertIn("HPCM_DEVICE", self.start("hpcm-c++ --help"))
        self.assertIn("version", self.start("hpcm-cc -v"))
        self.assertIn("-DHPCM_DEVICE_CPU", self.start("hpcm-cc --showme:compile"))
        self.assertIn("-lhpcm_common", self.start("hpcm-cc -showme:link"))

    def test_bad_settings_are_named(self) -> None:
        for name, value, message in [
            ("HPCM_DEVICE", "gpu", "must be cpu, cuda or hip"),
            ("HPCM_COMM", "tcp", "must be ucx or mpi"),
            ("HPCM_CC", "hpcm-cc", "is this wrapper"),
        ]:
            self.assertIn(message, self.start("hpcm-cc -c main.c", 1, **{name: value}))
        self.assertIn("cannot run 'no-cc'", self.start("hpcm-cc -c main.c", 127, HPCM_CC="no-cc"))

    def test_a_compiler_that_leads_back_to_the_wrapper_is_refused(self) -> None:
        self.write("shim", 'exec hpcm-cc "$@"\n')
        self.assertIn("wrapper again", self.start("hpcm-cc -c main.c", 1, HPCM_CC="sh shim"))

    def test_bad_lines_are_named(self) -> None:
        for arguments, message in [
            ("kernel.cu -o", "missing value after '-o'"),
            ("-c kernel.cu main.c -o both.o", "several sources"),
            ("-ptx kernel.cu", "HPCM_DEVICE=cuda"),
            ("-arch=sm_80", "no input files"),
            ("kernel.cu -o ./kernel.cu", "is also a source"),
            ("--run kernel.cu", "start it with hpcm-run"),
            ("-c missing.cu", "missing.cu"),
        ]:
            self.assertIn(message, self.start(f"hpcm-c++ {arguments}", 1))


if __name__ == "__main__":
    unittest.main()
