"""This machine's matrix products, by every route that torch has: `python bench/matrices.py`."""

from functools import partial

import torch
from measuring import timed

from emotional_resonance.models.devices import MatmulKernel, choose_matmul_kernel, linear_with_kernel

SHAPES = [(2_048, 2_048, 2_048), (1_200, 1_280, 5_120), (1_500, 384, 1_536)]  # rows, inputs and outputs


@torch.inference_mode()
def rates(shape: tuple[int, int, int], dtype: torch.dtype = torch.float32, rounds: int = 6) -> dict[str, float]:
    """Each route's best rate, in operations a second."""
    rows, inputs, outputs = shape
    states, layer = torch.randn(rows, inputs, dtype=dtype), torch.nn.Linear(inputs, outputs, dtype=dtype)
    routes = {
        "torch": partial(layer, states),
        "ours": partial(linear_with_kernel, choose_matmul_kernel("cpu", dtype), layer, states),
    }
    if torch.backends.mkldnn.is_available() and dtype == torch.float32:
        packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, rows)
        routes["onednn"] = partial(linear_with_kernel, MatmulKernel("onednn"), layer, states)
        routes["onednn, private and packed"] = partial(
            torch.ops.mkldnn._linear_pointwise, states, packed, layer.bias, "none", [], ""
        )
    return {
        name: 2 * rows * inputs * outputs / min(timed(route)[0] for _ in range(rounds))
        for name, route in routes.items()
    }


def matrix_peak() -> float:
    """The best float32 rate of any route at any of the shapes."""
    return max(max(rates(shape).values()) for shape in SHAPES)


if __name__ == "__main__":
    print(f"chosen for float32: {choose_matmul_kernel('cpu', torch.float32)}")
    for dtype, shape in [*((torch.float32, shape) for shape in SHAPES), (torch.bfloat16, SHAPES[1])]:
        found = "; ".join(f"{name} {rate / 1e9:.0f}" for name, rate in rates(shape, dtype, rounds=3).items())
        print(f"{dtype} {shape}, GFLOP/s: {found}")
