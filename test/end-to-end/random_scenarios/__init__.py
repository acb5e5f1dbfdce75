"""Seeded MPI and CUDA programs that tempt `--optimize`, for random_optimize.py.

No generator knows which rewrites are safe. Each one draws its buffers from a few, so some
statements are independent and others clash, through any alias and by as little as one element.
Three rules keep every draw a valid program with one possible output:

- Buffers that are in flight together have different indices, so any two arrays may be the same.
- All that ranks must agree on comes from `Scope.plan`, and all else from `Scope.random`.
- Values are small whole numbers, whose sums do not depend on their order.
"""
