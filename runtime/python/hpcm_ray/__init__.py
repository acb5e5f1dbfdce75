"""Runs programs from hpc-migrate on a Ray cluster."""

from hpcm_ray.launch import run

__all__ = ["run"]
