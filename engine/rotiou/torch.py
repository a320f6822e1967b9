"""`rotiou.loss` as a PyTorch autograd function. It needs the extra `rotiou[torch]`."""

from typing import Any, Literal, Unpack

import torch

import rotiou
from rotiou.inputs.scoring import Enclosure
from rotiou.losses import LossMetric
from rotiou.overlap import PairFields


def _rows(boxes: torch.Tensor) -> Any:
    return boxes.detach().to("cpu", torch.float64).reshape(-1, boxes.shape[-1]).numpy()


class _Loss(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, pred: torch.Tensor, target: torch.Tensor, options: dict[str, Any]) -> torch.Tensor:
        values, gradient = rotiou.loss(_rows(pred), _rows(target), **options)
        slopes = [torch.from_numpy(gradient).to(pred).view_as(pred), None]
        if context.needs_input_grad[1]:
            # Every metric here is symmetric.
            slopes[1] = (
                torch.from_numpy(rotiou.loss(_rows(target), _rows(pred), **options).gradient).to(target).view_as(target)
            )
        context.save_for_backward(*slopes)
        return torch.from_numpy(values).to(pred).view(pred.shape[:-1])

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, upstream: torch.Tensor) -> tuple[Any, ...]:
        return *(None if slope is None else upstream[..., None] * slope for slope in context.saved_tensors), None


def loss(
    pred: torch.Tensor,
    target: torch.Tensor,
    metric: LossMetric = "giou",
    *,
    reduction: Literal["none", "mean", "sum"] = "mean",
    enclosure: Enclosure | None = None,
    **fields: Unpack[PairFields],
) -> torch.Tensor:
    """1 - metric for boxes of shape (..., 5), in pred's type and on its device. The mean of no boxes is 0.

    It is computed in float64 on the CPU, so tensors on a GPU are copied there and back.
    """
    if reduction not in ("none", "mean", "sum"):
        raise rotiou.InputError(("reduction",), "Expected none, mean or sum")
    if not pred.is_floating_point() or pred.ndim == 0:
        raise rotiou.InputError(("pred",), "Expected a floating-point tensor of shape (..., 5)")
    if pred.shape[:-1] != target.shape[:-1] or target.ndim == 0:
        raise rotiou.InputError(
            ("target",), f"Expected the shape of pred, {tuple(pred.shape)}, got {tuple(target.shape)}"
        )
    if target.requires_grad and fields.get("b_convention") is not None:
        raise rotiou.InputError(("b_convention",), "A target that needs a gradient must be in pred's convention")
    values = _Loss.apply(pred, target, {"metric": metric, "enclosure": enclosure, **fields})
    if reduction == "none":
        return values
    return values.mean() if reduction == "mean" and values.numel() else values.sum()
