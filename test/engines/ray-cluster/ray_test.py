"""Runs the tests of --on ray on one real cluster. Arguments choose some, as for unittest."""

import sys
import unittest

import private_network

if __name__ == "__main__":
    private_network.enter()
    # Those that destroy nodes come last.
    modules = [
        "ray_storage",
        "ray_placement",
        "ray_callers",
        "ray_jobs",
        "ray_leases",
        "ray_faults",
    ]
    is_chosen = any(word.startswith("ray_") for word in sys.argv[1:])
    unittest.main(
        None, argv=sys.argv + ([] if is_chosen else modules), verbosity=2, warnings="ignore"
    )
