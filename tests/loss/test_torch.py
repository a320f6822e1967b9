from pathlib import Path

import numpy as np
import pytest

from tests import families

torch = pytest.importorskip("torch", reason="the extra rotiou[torch] is not installed")

import rotiou.torch  # noqa: E402


def tensors(count=12):
    return [torch.tensor(side, requires_grad=True) for side in families.ordinary(np.random.default_rng(0), count)]


@pytest.mark.parametrize("enclosure", ["hull", "aabb"])
@pytest.mark.parametrize("metric", ["iou", "giou", "diou", "ciou"])
def test_gradcheck_for_both_sides(metric, enclosure):
    options = {"enclosure": enclosure, "reduction": "none", "format": "detectron2"}
    assert torch.autograd.gradcheck(
        lambda p, t: rotiou.torch.loss(p, t, metric, **options), tensors(), atol=1e-7, rtol=0
    )


def test_reductions_keep_the_type_and_the_batch_shape():
    pred, target = (side.detach().float().reshape(3, 4, 5) for side in tensors())
    each = rotiou.torch.loss(pred.requires_grad_(), target, reduction="none", format="opencv")
    assert (each.shape, each.dtype) == ((3, 4), torch.float32)
    assert rotiou.torch.loss(pred, target, reduction="sum", format="opencv") == each.sum()
    rotiou.torch.loss(pred, target, format="opencv").backward()
    expected = (
        rotiou.loss(pred.detach().reshape(-1, 5).numpy(), target.reshape(-1, 5).numpy(), format="opencv").gradient / 12
    )
    np.testing.assert_allclose(pred.grad.reshape(-1, 5).numpy(), expected, rtol=1e-6)


def test_an_empty_batch_has_no_loss():
    pred = torch.zeros((0, 5), requires_grad=True)
    loss = rotiou.torch.loss(pred, torch.zeros((0, 5)), format="opencv")
    loss.backward()
    assert (loss.item(), pred.grad.shape) == (0, (0, 5))


def test_the_example_in_the_docs():
    page, names = (Path(__file__).parents[2] / "docs" / "loss.md").read_text(), {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["pred"].grad[0, 0] > 0


@pytest.mark.parametrize("kind", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_every_call_takes_tensors_that_need_a_gradient(kind):
    a, b = (side.detach().to(kind).requires_grad_() for side in tensors())
    scores, labels = torch.linspace(0, 1, 12, dtype=kind, requires_grad=True), torch.arange(12, dtype=kind) % 2

    def results(a, b, scores, labels):
        options = {"format": "opencv"}
        return [
            rotiou.iou(a, b, **options).tolist(),
            rotiou.matrix(list(a), b, **options).tolist(),
            rotiou.nms(a, scores, scores[3], labels=labels, **options).keep.tolist(),
            rotiou.match(a, b, 0.1, labels_a=labels, labels_b=labels, **options),
            rotiou.convert(a, "quad", **options).tolist(),
            rotiou.loss(a, b, **options).gradient.tolist(),
            rotiou.giou([a[:4, :2], a[:3, :2]], b[:6, :2].reshape(2, 3, 2), format="polygon").tolist(),
        ]

    assert results(a, b, scores, labels) == results(*(one.detach().double().numpy() for one in (a, b, scores, labels)))
