"""Writes what the tests and the examples take from PyTorch and NumPy. Run it in the project's root,
with tenterhook installed for Rscript."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

FIXTURES = Path("tests/testthat/fixtures")


def channels_last(layer):
    """Calls `layer` on images and kernels in our layouts."""

    def call(x, *kernels):
        turned = [kernel.permute(3, 2, 0, 1) for kernel in kernels]
        return layer(x.permute(0, 3, 1, 2), *turned).permute(0, 2, 3, 1)

    return call


def recurrent(kind, masked, backwards):
    """Runs each sequence's real steps alone. PyTorch's GRU has its first two gates exchanged."""

    def call(x, kernel, recurrent_kernel):
        cell = kind(3, 2, bias=False, batch_first=True)
        order = [2, 3, 0, 1, 4, 5] if kind is nn.GRU else slice(None)
        weights = {"weight_ih_l0": kernel.T[order], "weight_hh_l0": recurrent_kernel.T[order]}
        outputs = torch.zeros(2, 5, 2)
        for row, steps in enumerate([[0, 2, 3], [1, 4]] if masked else [[0, 1, 2, 3, 4]] * 2):
            steps = steps[::-1] if backwards else steps
            outputs[row, steps] = torch.func.functional_call(cell, weights, x[row, steps])[0]
        return outputs.flip(1) if backwards else outputs

    return call


def scanned(xs, state, kernel):
    outputs = []
    for x in xs:
        state = torch.tanh(state @ kernel + x)
        outputs.append(state * x)
    return torch.stack(outputs) + state


def transposed(**settings):
    return channels_last(lambda x, k: functional.conv_transpose2d(x, k, **settings))


def grouped(groups):
    return channels_last(lambda x, k: functional.conv2d(x, k, padding=1, groups=groups))


def enlarged(mode):
    return channels_last(lambda x: functional.interpolate(x, scale_factor=(2, 3), mode=mode))


def solved(upper):
    return lambda a, b: torch.linalg.solve_triangular(a + 3 * torch.eye(4), b, upper=upper)


IMAGE = (2, 3, 4, 2)
CASES = {
    "attention": (lambda a, b: torch.einsum("bqhd,bkhd->bhqk", a, b), (2, 3, 2, 4), (2, 5, 2, 4)),
    "chain": (lambda *x: torch.einsum("...ij,jjk,...k->i...", *x), (2, 3, 4), (4, 4, 2), (1, 2)),
    "logsumexp": (lambda x: torch.logsumexp(x, (0, 2)), (2, 3, 4)),
    "sort": (lambda x: torch.sort(x, 0).values, (5, 3)),
    "cholesky": (lambda x: torch.linalg.cholesky(x @ x.mT + torch.eye(4)), (2, 4, 4)),
    "solve": (torch.linalg.solve, (2, 4, 4), (2, 4, 3)),
    "solve_lower": (solved(False), (4, 4), (4, 2)),
    "solve_upper": (solved(True), (4, 4), (3, 4, 2)),
    "scan": (scanned, (4, 2, 3), (2, 3), (3, 3)),
    "transpose_valid": (transposed(stride=(2, 3), dilation=(1, 2)), IMAGE, (3, 2, 3, 2)),
    "transpose_same": (transposed(stride=2, padding=1), IMAGE, (4, 4, 3, 2)),
    "groups": (grouped(2), (1, 3, 3, 34), (3, 3, 17, 4)),
    "depthwise": (grouped(20), (1, 3, 3, 20), (3, 3, 1, 40)),
    "nearest": (enlarged("nearest"), IMAGE),
    "bilinear": (enlarged("bilinear"), IMAGE),
    "max_pool": (channels_last(lambda x: functional.max_pool2d(x, 2, 1)), IMAGE),
    "lstm_mask": (recurrent(nn.LSTM, True, False), (2, 5, 3), (3, 8), (2, 8)),
    "lstm_backwards": (recurrent(nn.LSTM, False, True), (2, 5, 3), (3, 8), (2, 8)),
    "gru_mask_backwards": (recurrent(nn.GRU, True, True), (2, 5, 3), (3, 6), (2, 6)),
}


def write_gradients() -> None:
    """Each case's result, the gradients of its sine, and those of the squares of those."""
    torch.set_default_dtype(torch.float64)
    arrays = {}
    for name, (function, *shapes) in CASES.items():
        inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
        result = function(*inputs)
        first = torch.autograd.grad(result.sin().sum(), inputs, create_graph=True)
        second = torch.autograd.grad(sum(each.square().sum() for each in first), inputs)
        parts = {"input": inputs, "result": [result], "first": first, "second": second}
        for part, tensors in parts.items():
            for i, tensor in enumerate(tensors):
                arrays[f"{name}/{part}/{i}"] = tensor.detach().contiguous()
    save_file(arrays, FIXTURES / "torch-gradients.safetensors", {"torch": str(torch.__version__)})
    torch.set_default_dtype(torch.float32)


def write_dtypes() -> None:
    counts = torch.arange(6).reshape(2, 3)
    names = "float16 bfloat16 float32 float64 uint8 int8 int16 int32 int64 bool".split()
    arrays = {name: counts.to(getattr(torch, name)) for name in names}
    arrays |= {"scalar": torch.tensor(-1.5), "empty": torch.zeros(0, 3), "\u00e9 \"x\"": counts[0]}
    save_file({k: v.clone() for k, v in arrays.items()}, FIXTURES / "dtypes.safetensors", {"a": "b"})
    matrix = counts.numpy()
    arrays = {"rows": matrix, "columns": np.asfortranarray(matrix.astype(">f4")), "a/b": 2.5}
    np.savez(FIXTURES / "stored.npz", **arrays)
    np.savez_compressed(FIXTURES / "deflated.npz", **arrays)


class Shapes(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 16, 3, padding=1)
        self.conv2 = nn.Conv2d(16, 32, 3, padding=1, groups=2, bias=False)
        self.norm = nn.BatchNorm2d(32)
        self.head = nn.Linear(32, 4)

    def forward(self, x):
        x = functional.max_pool2d(self.conv1(x).relu(), 2)
        return self.head(self.norm(self.conv2(x)).relu().amax((2, 3)))


def write_network() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = f"""source("inst/examples/shapes_data.R"); set.seed(2)
            shapes <- draw_shapes(3000, c("disc", "square", "cross", "bar"))
            tenterhook::write_npz(shapes, "{folder}/shapes.npz", "float32")"""
        subprocess.run(["Rscript", "-e", script], check=True)
        data = dict(np.load(f"{folder}/shapes.npz"))
    images = torch.tensor(data["image"]).permute(0, 3, 1, 2)
    kinds = torch.tensor(data["kind"]).long()
    network = Shapes()
    optimizer = torch.optim.Adam(network.parameters(), 0.005)
    for _ in range(400):
        rows = torch.randint(len(kinds), (64,))
        optimizer.zero_grad()
        functional.cross_entropy(network(images[rows]), kinds[rows]).backward()
        optimizer.step()
    save_file(network.eval().state_dict(), "inst/extdata/shapes.safetensors")
    sample = {"image": data["image"][:3], "logits": network(images[:3]).detach().numpy()}
    np.savez_compressed(FIXTURES / "torch-shapes.npz", **sample)


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_num_threads(1)
    write_gradients()
    write_dtypes()
    write_network()
