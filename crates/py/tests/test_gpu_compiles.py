"""The kernels compile for the A100 and the H100, which needs no GPU."""

import os
import subprocess
import sys

import pytest


def compile_all():
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from byzopt._gpu import _rows, _sums, _survey, _trim
    from byzopt._gpu._layout import Centre, Format, Mixing

    # Every kernel, and every branch on a constant, is in one of these.
    variants = [
        (_trim.trim, 7, Format.BF16, False, Mixing.MATRIX, {"WIRES": 8}),
        (_trim.trim_many, 33, Format.F32, False, Mixing.PLAIN, {}),
        (_sums.products, 25, Format.F32, False, Mixing.PLAIN, {"CENTRE": Centre.FIRST_ROW.value}),
        (_sums.distances, 7, Format.F16, True, Mixing.PLAIN, {"CENTRE": 0, "IS_SHIFTED": True}),
        (_sums.direction, 7, Format.F32, False, Mixing.PLAIN, {}),
        (_sums.combine, 7, Format.F32, False, Mixing.FACTORS, {"CENTRE": Centre.POINT.value}),
        (_survey.survey, 7, Format.MIXED, False, Mixing.PLAIN, {}),
    ]
    for kernel, n, format, has_base, mixing, own in variants:
        size = _rows.padded_size(n)
        tiling = _rows.tiling(kernel, size, mixing)
        options = {"num_warps": tiling.pop("num_warps"), "enable_fp_fusion": True}
        shared = {
            "FORMAT": format.value,
            "HAS_BASE": has_base,
            "MIXING": mixing.value,
            "SIZE": size,
        }
        constants = shared | tiling | own
        out = "*i32" if kernel is _survey.survey else "*fp64"
        pointers = {"table": "*i64", "numbers": "*fp64", "point": "*fp32", "out": out}
        source = ASTSource(kernel, pointers | dict.fromkeys(constants, "constexpr"), constants)
        for capability in (80, 90):
            built = triton.compile(source, GPUTarget("cuda", capability, 32), options)
            code = built.asm["ptx"]
            assert built.asm["cubin"] and f".target sm_{capability}" in code
            # These would round a product, flush subnormal values, or make a sum's order vary.
            for word in (".tf32", ".ftz", ".approx", "\tatom.", "\tred."):
                assert word not in code, f"{kernel.fn.__name__} has {word}"


def test_the_kernels_compile_to_exact_instructions(tmp_path):
    pytest.importorskip("triton")
    # A process has either the interpreter or the compiler.
    own = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, __file__], env=os.environ | own, check=True)


if __name__ == "__main__":
    compile_all()
