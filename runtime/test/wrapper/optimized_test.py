"""Builds what `--optimize` writes, and turns it off with hpcm/unoptimized.h."""

import shutil
import unittest

from workspace import HERE, Workspace

MAIN = """
#include <hpcm/optimize.h>
int other(void);
static int early;
__attribute__((constructor(101))) static void first(void) { early = HPCM_Optimizing(); }
int main(void) { return other() + 2 * early + HPCM_Optimizing(); }
"""
OTHER = "int other(void);\nint other(void) { return 0; }\n#include <hpcm/unoptimized.h>\n"
STRICT = "-pedantic -Wall -Wextra -Werror"
ADVICE = "migrate it again with these flags"


class Optimized(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("main.c", MAIN)
        self.write("other.c", OTHER)

    def test_it_needs_no_messages(self) -> None:
        self.start(f"hpcm-c++ '{HERE}/optimized.cu'")
        self.assertNotIn("libhpcm_ucx", self.start("ldd a.out"))
        self.start("./a.out", 1)
        self.start("./a.out", 0, HPCM_OPTIMIZE="0")
        self.assertIn("must be 0, 1 or always", self.start("./a.out", 1, HPCM_OPTIMIZE="yes"))

    def test_a_file_of_a_library_turns_it_off_before_any_constructor(self) -> None:
        self.assertIn(ADVICE, self.start(f"hpcm-cc -std=c89 {STRICT} -fPIC -c other.c"))
        self.start("ar rc libstatic.a other.o")
        self.start("hpcm-cc -shared other.o -o libshared.so")
        for library in ("static", "shared"):
            self.start(f"hpcm-cc main.c -L. -l{library}")
            self.start("./a.out", 0, LD_LIBRARY_PATH=".", HPCM_OPTIMIZE="always")

    def test_it_is_off_in_main_even_if_the_link_hides_the_mark(self) -> None:
        self.write("hidden.map", "{ local: *; };\n")
        self.start("hpcm-cc other.c main.c -Wl,--version-script=hidden.map")
        self.start("./a.out")

    def test_the_header_suits_any_compiler_and_needs_no_runtime(self) -> None:
        self.write("plain.c", "int main(void) { return 0; }\n#include <hpcm/unoptimized.h>\n")
        for compiler in filter(shutil.which, ("gcc", "clang-22")):
            for dialect in ("-std=c89", "-x c++ -std=c++98", "-x c++ -std=c++20"):
                printed = self.start(
                    f"{compiler} {dialect} {STRICT} -Iprefix/include plain.c other.c"
                )
                self.assertIn(ADVICE, printed)
                self.start("./a.out")
                self.start(f"{compiler} {dialect} {STRICT} -Iprefix/include -fsyntax-only main.c")


if __name__ == "__main__":
    unittest.main()
