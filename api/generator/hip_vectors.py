"""Macros that move HIP's vector types out of the way of CUDA's, and those that end that."""

from .table import Table

_SCALARS = (
    *("char", "uchar", "short", "ushort", "int", "uint"),
    *("long", "ulong", "longlong", "ulonglong", "float", "double"),
)


def generate(table: Table) -> dict[str, str]:
    types = [f"{scalar}{width}" for scalar in _SCALARS for width in range(1, 5)]
    names = [*types, *(f"make_{name}" for name in types)]
    return {
        "hpcm/generated/hip_begin_vectors.h": "".join(
            f"#define {name} hpcm_hip_{name}\n" for name in names
        ),
        "hpcm/generated/hip_end_vectors.h": "".join(f"#undef {name}\n" for name in names),
    }
