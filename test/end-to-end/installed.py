"""Unpacks the Debian package somewhere else, and uses it with the checkout and build hidden."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import run

HOST_PROJECT = """cmake_minimum_required(VERSION 3.21)
project(host C)
find_package(hpcm 0.1 REQUIRED)
add_executable(app ../hosted/main.c)
target_link_libraries(app hpcm::runtime)
"""
HOST_PROGRAM = """#include <cuda_runtime.h>
#include <mpi.h>
int main(int argc, char **argv) {
  void *cell;
  return MPI_Init(&argc, &argv) || cudaMalloc(&cell, 8) || MPI_Finalize();
}
"""
# Covers the first two arguments with empty folders, for the command that follows them.
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'


def main() -> None:
    checkout, build = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("cpack", "-B", scratch, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip", folder=Path(build))
        run("dpkg-deb", "--extract", *scratch.glob("*.deb"), scratch / "unpacked")
        prefix = (scratch / "unpacked/usr").rename(scratch / "moved")
        for file in prefix.rglob("*"):
            if file.is_file():
                text = file.read_bytes()
                assert not any(path.encode() in text for path in (checkout, build)), file

        case = Path(__file__).parent / "cases/trees/cmake-cuda-language"
        run("cp", "-r", case, scratch / "src")
        hide = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", build, checkout]
        if subprocess.run([*hide, "true"], check=False).returncode != 0:
            print("There are no mount namespaces here, so the checkout stays within reach.")
            hide = []
        others = [path for path in os.get_exec_path() if not path.startswith(build)]
        settings = {
            "PATH": os.pathsep.join([f"{prefix}/bin", *others]),
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        }

        def user(line: str) -> str:
            return run(*hide, *shlex.split(line), folder=scratch, settings=settings).stdout

        user("hpc-migrate src -o out")
        user("cmake -S out -B build")
        user("cmake --build build")
        assert user("hpcm-run -n 2 build/app") == (case / "expected.2.txt").read_text()

        (scratch / "host").mkdir()
        (scratch / "host/CMakeLists.txt").write_text(HOST_PROJECT)
        (scratch / "main.c").write_text(HOST_PROGRAM)
        user("hpc-migrate main.c -o hosted")
        user("cmake -S host -B host/build")
        user("cmake --build host/build")
        user("hpcm-run -n 2 host/build/app")
        user("cc hosted/main.c -o app " + user("pkg-config --cflags --libs hpcm"))
        user("hpcm-run -n 2 ./app")


if __name__ == "__main__":
    main()
