"""Runs the benchmark with PyTorch among the peers: pytorch.py kops-bench.so [OPTION]... [REGEX]

Each step becomes the calls that a PyTorch user would make, in eager mode, on the benchmark's own
memory. The times include Python's, about a microsecond a call.
"""

import ctypes as C
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

# Loaded first, so that its BLAS and oneDNN calls bind to its own libraries and not to PyTorch's.
bench = C.PyDLL(os.path.abspath(sys.argv[1]), os.RTLD_NOW)

import torch

Call = Callable[[], Any]
INTEGERS = ["bool", "uint8", "int8", "uint16", "int16", "int32", "int64"]
DTYPES = ["-", *INTEGERS, "float16", "bfloat16", "float32", "float64"]


class View(C.Structure):
    """kops_tensor"""

    _fields_ = [
        ("data", C.c_void_p),
        *((name, C.c_int32) for name in ("dtype", "device", "ndim")),
        *((name, C.c_int64 * 12) for name in ("shape", "stride")),
    ]

    def tensor(self) -> Any:
        if not self.data:
            return None
        shape, stride = self.shape[: self.ndim], self.stride[: self.ndim]
        if min(stride, default=0) < 0:
            raise NotImplementedError("PyTorch has no negative strides")
        dtype = getattr(torch, DTYPES[self.dtype])
        span = 1 + sum((n - 1) * step for n, step in zip(shape, stride, strict=True))
        memory = (C.c_char * (span * dtype.itemsize)).from_address(self.data)
        return torch.frombuffer(memory, dtype=dtype).as_strided(shape, stride)


class Step(C.Structure):
    """bench_step"""

    _fields_ = [
        ("kind", C.c_int),
        *((name, View) for name in ("out", "a", "b", "bias")),
        ("alpha", C.c_double),
        ("op", C.c_int),
        ("axes", C.c_uint),
    ]


def reduction(name: str, out: Any, a: Any, b: Any) -> Iterator[Call]:
    axes = [i for i in range(a.ndim) if out.shape[i] == 1]
    if name == "argmax":
        last = a.movedim(axes, list(range(-len(axes), 0)))
        result = out.squeeze(axes)
        yield lambda: torch.argmax(last.flatten(-len(axes)), -1, out=result)
    elif name == "dot":
        kept = [i for i in range(a.ndim) if i not in axes]
        every, result = list(range(a.ndim)), out.squeeze(axes)
        yield lambda: torch.sum(a.to(out.dtype) * b, axes, True, out=out)
        yield lambda: result.copy_(
            torch.einsum(a.to(out.dtype), every, b.to(out.dtype), every, kept)
        )
    elif name == "var":
        yield partial(torch.var, a, axes, correction=0, keepdim=True, out=out)
    elif name == "norm":
        yield partial(torch.linalg.vector_norm, a, 2, axes, True, dtype=out.dtype, out=out)
    else:
        yield partial(getattr(torch, name), a, axes, True, out=out)


def normalization(name: str, out: Any, a: Any, axes: list[int]) -> Iterator[Call]:
    """A function that makes its own result need not copy it to a row-major out, once checked."""
    if "softmax" in name and len(axes) == 1 and out.is_contiguous():
        yield partial(getattr(torch, name), a, axes[0], out=out)
        return
    ends = list(range(-len(axes), 0))
    x, result, copies = a.movedim(axes, ends), out.movedim(axes, ends), True

    def call() -> None:
        nonlocal copies
        if "softmax" in name:
            y = getattr(torch, name)(x.flatten(ends[0]), -1)
        else:
            y = getattr(torch, name)(x, x.shape[ends[0] :], eps=0)
        if copies:
            result.copy_(y.view(result.shape))
            copies = not out.is_contiguous()

    yield call


def product(out: Any, a: Any, b: Any, bias: Any) -> Iterator[Call]:
    if a.dtype == b.dtype == out.dtype:
        if bias is None:
            yield partial(torch.matmul, a, b, out=out)
        else:
            yield partial(torch.addmm, bias, a, b, out=out)
    elif out.is_floating_point():
        if bias is None:
            yield lambda: torch.matmul(a.float(), b.float(), out=out)
    elif a.ndim == 2:
        if a.dtype == torch.int8 and torch.backends.cpu.get_cpu_capability() == "AVX512":
            yield partial(torch._int_mm, a, b, out=out)
        # f32 holds a sum of this many products exactly.
        length = 1024 if a.dtype == torch.int8 else 512
        parts = list(zip(a.split(length, 1), b.split(length), strict=True))
        yield lambda: out.copy_(sum((x.float() @ y.float()).int() for x, y in parts))


def ways(name: str, step: Step) -> Iterator[Call]:
    out, a, b, bias = (view.tensor() for view in (step.out, step.a, step.b, step.bias))
    axes = [i for i in range(a.ndim) if step.axes >> i & 1]
    if name == "copy":
        yield partial(out.copy_, a)
    elif name == "add":
        alpha = step.alpha if out.is_floating_point() else int(step.alpha)
        yield partial(torch.add, a, b, alpha=alpha, out=out)
    elif name == "mul" and b.numel() == 1:
        yield partial(torch.mul, a, b.item() if a.is_floating_point() else int(b.item()), out=out)
    elif name == "gelu":
        yield partial(torch._C._nn.gelu, a, out=out)
    elif name == "cumsum":
        yield partial(torch.cumsum, a, axes[0], out=out)
    elif name == "matmul":
        yield from product(out, a, b, bias)
    elif axes:
        yield from normalization(name, out, a, axes)
    elif out.numel() < a.numel():
        yield from reduction(name, out, a, b)
    elif name != "batch_norm":
        yield partial(getattr(torch, name), *((a,) if b is None else (a, b)), out=out)


programs: dict[int, tuple[Call, ...]] = {}
STATE_FUNCTION = C.CFUNCTYPE(None, C.c_size_t)


def run(key: int) -> None:
    try:
        for call in programs[key]:
            call()
    except RuntimeError as error:  # The check then finds no result.
        print(f"PyTorch: {error}".splitlines()[0], file=sys.stderr)
        programs[key] = ()


def release(key: int) -> None:
    del programs[key]


def take(problem: int, steps: Any, names: Any, count: int) -> None:
    try:
        choices = [list(ways(names[i].decode(), steps[i])) for i in range(count)]
    except NotImplementedError:
        return
    for program in zip(*choices, strict=False):
        key = max(programs, default=0) + 1
        programs[key] = program
        bench.pytorch_enter(C.c_void_p(problem), c_run, c_release, C.c_size_t(key))


c_run, c_release = STATE_FUNCTION(run), STATE_FUNCTION(release)
c_take = C.CFUNCTYPE(None, C.c_void_p, C.POINTER(Step), C.POINTER(C.c_char_p), C.c_int)(take)
version = f"{torch.__version__}, with {torch.backends.cpu.get_cpu_capability()}".encode()
C.c_char_p.in_dll(bench, "pytorch_release").value = version
C.c_void_p.in_dll(bench, "pytorch_take").value = C.cast(c_take, C.c_void_p).value
torch.set_grad_enabled(False)
torch.set_num_threads(bench.kops_get_threads(None))
words = [os.fsencode(word) for word in sys.argv[1:]]
sys.exit(bench.main(len(words), (C.c_char_p * (len(words) + 1))(*words)))
