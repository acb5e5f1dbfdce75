"""Several jobs that are given one URI on a real S3 server."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from unittest import SkipTest, mock

import s3_server
from ray_cluster import family, processes
from ray_fixture import ROOT, ClusterTest

sys.path.append(str(ROOT / "runtime" / "python"))
from hpcm_ray.lease import Lease, LeaseError  # noqa: E402
from hpcm_ray.storage import Mirror  # noqa: E402


class Leases(ClusterTest):
    def setUp(self) -> None:
        if not s3_server.PROGRAM.exists():
            raise SkipTest(f"there is no {s3_server.PROGRAM}")
        super().setUp()
        self.store = s3_server.store_with("leases")
        self.root = f"leases/{self.folder.name}"

    def stored(self) -> set[str]:
        from pyarrow.fs import FileSelector

        listing = self.store.get_file_info(FileSelector(self.root, recursive=True))
        return {each.base_name for each in listing if each.is_file}

    def test_a_live_job_keeps_others_out_and_a_silent_one_is_replaced(self) -> None:
        options = ["-n1", "--checkpoint-dir", s3_server.uri(self.root)]
        first = self.start(*options, "sh", "-c", "echo running; read line")
        assert first.stdout
        self.assertEqual(first.stdout.readline(), "running\n")
        self.assertEqual(
            self.finish(self.start(*options, "true"), 1)[1],
            f"hpcm-run: error: cannot keep checkpoints at 's3://{self.root}': "
            f"it is in use by another job (process {first.pid} on head)\n",
        )

        # To the store, this is a killed launcher.
        silenced = [process for process, _ in processes() if process in family(first.pid)[1:]]
        for process in silenced:
            os.kill(process, signal.SIGSTOP)
        try:
            began = time.monotonic()
            with Lease(self.store, self.root):
                self.assertLess(time.monotonic() - began, 10)
        finally:
            for process in silenced:
                os.kill(process, signal.SIGCONT)
        self.assertIn("another job has taken it over", first.communicate("done\n")[1])
        self.assertEqual((first.returncode, self.stored()), (0, set()))

    def test_one_of_several_that_start_at_once_gets_it(self) -> None:
        def enters(held: ExitStack) -> bool:
            with suppress(LeaseError):
                return bool(held.enter_context(Lease(self.store, self.root)))
            return False

        with ExitStack() as held, ThreadPoolExecutor(4) as pool:
            self.assertEqual(sum(pool.map(enters, [held] * 4)), 1)
        self.assertEqual(self.stored(), set())

    def test_an_upload_is_dropped_if_the_job_is_replaced_during_it(self) -> None:
        def copy_and_be_replaced(source: Any, target: Any, piece: int) -> None:
            target.write(source.read())
            (claim,) = (name for name in self.stored() if "claim" in name)
            self.store.delete_file(f"{self.root}/{claim}")

        with Lease(self.store, self.root) as lease:
            mirror = Mirror(self.store, self.root, lease, self.folder)
            Path(self.folder, "hpcm-job").write_text("in time")
            mirror.update()
            Path(self.folder, "hpcm-job").write_text("too late")
            with mock.patch("shutil.copyfileobj", copy_and_be_replaced):
                self.assertRaises(LeaseError, mirror.update)
            Path(self.folder, "hpcm-job").unlink()
            self.assertRaises(LeaseError, mirror.update)
        with self.store.open_input_stream(f"{self.root}/hpcm-job") as stream:
            self.assertEqual(stream.read(), b"in time")
