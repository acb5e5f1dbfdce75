"""Settings for the lit tests. CTest passes the folders as --param values."""
# ruff: noqa: F821 (lit defines config and lit_config)

import os
import shutil

import lit.formats

config.name = "hpc-migrate"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test", ".mlir"]
config.test_source_root = os.path.dirname(__file__)

build = lit_config.params["build"]
config.test_exec_root = os.path.join(build, "test", "lit")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm"], os.environ["PATH"]]
)
config.environment["HPCM_DEVICE"] = "cpu"
if shutil.which("nvcc"):
    config.available_features.add("nvcc")

config.substitutions += [
    ("%root", os.path.dirname(os.path.dirname(config.test_source_root))),
    # Unpacks the test's files into a fresh folder, and goes there.
    ("%unpack", "rm -rf %t && split-file %s %t && cd %t"),
    ("%status", f"bash {config.test_source_root}/expect-status"),
    ("%finds", f"python3 {config.test_source_root}/expect_findings.py"),
    ("%optimizes", f"python3 {config.test_source_root}/../end-to-end/optimization_markers.py"),
]
