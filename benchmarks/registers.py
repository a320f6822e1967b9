"""Compiles every CUDA kernel to machine code for an H100, and prints its registers and spills. It needs no GPU."""

import re
from itertools import product
from types import SimpleNamespace

import numba.cuda.dispatcher
from cuda.bindings import nvjitlink
from numba import boolean, cuda, float64, int64

from benchmarks.timing import heading, row
from rotiou.cuda import kernels
from rotiou.geometry.kinds import SHAPES
from rotiou.geometry.reading import READERS
from rotiou.inputs.scoring import ENCLOSURES, scoring_for

FLOATS, INTS = float64[::1], int64[::1]


def every_kernel():
    for reader in READERS:
        yield kernels.prepare_kernel(reader), (float64[:, ::1], FLOATS, FLOATS, INTS)
    on_gpu = [shape for shape, kind in SHAPES.items() if kind.self_contained]
    for shape, options in product(on_gpu, [("iou",), *product(("giou", "diou"), ENCLOSURES)]):
        scoring = scoring_for(shape, *options)
        kernel = kernels.score_kernel(shape, scoring.overlap, scoring.penalty)
        yield kernel, (FLOATS, int64, FLOATS, int64, boolean, int64, int64, FLOATS)
    yield kernels.count_above, (FLOATS, float64, INTS)
    yield kernels.gather_above, (FLOATS, float64, INTS, int64, int64, INTS, INTS, FLOATS)


def assembler_log(ptx):
    options = ["-arch=sm_90", "-Xptxas=-v", "-verbose", "-no-cache"]
    linker = nvjitlink.create(len(options), options)
    nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), "kernel")
    nvjitlink.complete(linker)
    log = bytearray(nvjitlink.get_info_log_size(linker))
    nvjitlink.get_info_log(linker, log)
    nvjitlink.destroy(linker)
    return log.decode()


def main():
    numba.cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
    heading("CUDA kernels for sm_90", "Kernel", "Registers", "Bytes spilled")
    for kernel, arguments in every_kernel():
        log = assembler_log(cuda.compile_ptx(kernel.py_func, arguments, cc=(9, 0))[0].encode())
        registers, spilled = re.search(r"[Uu]sed (\d+) registers", log), re.search(r"(\d+) bytes spill stores", log)
        row(kernel.py_func.__qualname__.rstrip("_"), registers[1], spilled[1])


if __name__ == "__main__":
    main()
