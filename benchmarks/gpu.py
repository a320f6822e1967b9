"""The GPU beside our CPU path on two threads, and beside torchvision's rotated `box_iou` on the same GPU."""

from functools import partial

import numpy as np
import torch
import torchvision

import rotiou
from benchmarks import workloads
from benchmarks.timing import duration, heading, in_turns, require, row, versus
from benchmarks.workloads import CROWDED, SCENE
from rotiou.runtime.warmup import start_device


def finished(call):
    result = call()
    torch.cuda.synchronize()
    return result


def beside_torchvision(a, b):
    heading("Resident on the device", "Call", "rotiou, float64", "torchvision", "Ratio", "Target")
    for kind in torch.float32, torch.float64:
        p, q = (torch.tensor(side, dtype=kind, device="cuda") for side in (a, b))
        ours = partial(rotiou.matrix, p, q, format="torchvision")
        theirs = partial(finished, partial(torchvision.ops.box_iou, p, q, fmt="cxcywhr"))
        try:
            differences = (torch.as_tensor(ours(), device="cuda") - theirs()).abs()
        except (RuntimeError, ValueError, NotImplementedError) as error:
            row(f"{kind} boxes", duration(*in_turns(ours)), f"cannot: {str(error)[:60]}", "", "")
            continue
        require((differences > 1e-3).double().mean() < 1e-3, "torchvision")
        versus(f"IoU matrix, 4096 x 4096, crowded, {kind} boxes", *in_turns(ours, theirs), 5)


def host_to_host(name, call, target=None):
    on_gpu, on_cpu = partial(call, device="cuda"), partial(call, device="cpu")
    found, expected = (getattr(result, "values", result) for result in (on_gpu(), on_cpu()))
    require(found.shape == expected.shape and np.abs(found - expected).max() <= 1e-9, name)
    versus(name, *in_turns(on_gpu, on_cpu), target)


def main():
    print(f"{start_device('cuda', warm=False)}, {start_device('cpu')}, torchvision {torchvision.__version__}")
    rotiou.set_threads(2)
    a, b = workloads.boxes(4096, CROWDED, 1), workloads.boxes(4096, CROWDED, 2)
    beside_torchvision(a, b)
    heading("From host to host", "Call", "GPU", "CPU, 2 threads", "Ratio", "Target")
    matrix = partial(rotiou.matrix, format="opencv")
    host_to_host("IoU matrix, 4096 x 4096, crowded", partial(matrix, a, b), 1)
    host_to_host("Hull GIoU, the same", partial(matrix, a, b, metric="giou"))
    quads = [rotiou.convert(side, {"format": "quad"}, format="opencv") for side in (a, b)]
    host_to_host("Quad IoU, the same", partial(rotiou.matrix, *quads, format="quad"))
    host_to_host("IoU above 0.7, sparse, the same", partial(matrix, a, b, min_value=0.7))
    for count in 2000, 1000, 500:
        host_to_host(f"IoU matrix, {count} x {count}, crowded", partial(matrix, a[:count], b[:count]))
    host_to_host(
        "IoU matrix, 4096 x 4096, scene",
        partial(matrix, workloads.boxes(4096, SCENE, 1), workloads.boxes(4096, SCENE, 2)),
    )
    pairs = workloads.boxes(1_000_000, CROWDED, 1), workloads.boxes(1_000_000, CROWDED, 2)
    host_to_host("IoU of 1,000,000 aligned pairs", partial(rotiou.iou, *pairs, format="opencv"))


if __name__ == "__main__":
    main()
