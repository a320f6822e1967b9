"""The one table of routes."""

from functools import partial

from pydantic import TypeAdapter

import rotiou
from rotiou import Metric
from rotiou_service.api import examples, operations, replies, review_schemas, schemas, uploads
from rotiou_service.api.batch import run_batch
from rotiou_service.api.calls import Route
from rotiou_service.api.operations import library_call
from rotiou_service.api.schemas import checked
from rotiou_service.api.writing import HTML, NPY, ZIP

_METRICS: dict[Metric, tuple[str, str]] = {
    "iou": ("IoU", "Shared area over union, from 0 to 1."),
    "iof": ("IoF", "Shared area over the area of the box from `a`, from 0 to 1."),
    "ios": ("IoS", "Shared area over the area of the smaller box, from 0 to 1."),
    "giou": ("GIoU", "IoU less the empty share of the enclosure, from -1 to 1."),
    "diou": ("DIoU", "IoU less (distance of the centres / span of the enclosure)²."),
    "ciou": ("CIoU", "DIoU less a term for unlike aspect ratios."),
}
_PAIRS = checked(schemas.PairsRequest)
_SPREADSHEETS = f"For `Accept: {ZIP}` the reply is spreadsheets, as CSV files."
_REPORT_WORK = 30_000

_SINGLE = [
    Route(
        "/agreement",
        "Score labelers",
        f"How well they agree, who needs coaching, and which images to review first. {_SPREADSHEETS}",
        checked(review_schemas.AgreementRequest),
        rotiou.Agreement,
        operations.agreement,
        examples.AGREEMENT,
        other_media=(ZIP,),
        least_work=_REPORT_WORK,
        threaded=False,
    ),
    Route(
        "/matrix",
        "Every box against every box",
        f"Dense, or sparse with `min_value`. For `Accept: {NPY}` a dense matrix is a NumPy file of float64.",
        checked(schemas.MatrixRequest),
        replies.DenseMatrixReply | replies.SparseMatrixReply,
        operations.matrix,
        examples.MATRIX,
        other_media=(NPY,),
        values=operations.dense_cell_count,
        remedy="send fewer boxes at a time, or ask for fewer cells with min_value",
    ),
    *(
        Route(
            f"/{metric}",
            f"{name} of aligned pairs",
            meaning,
            _PAIRS,
            replies.PairsReply,
            partial(operations.pairs, metric),
            examples.PAIR,
            values=lambda request: len(request["a"]),
            mergeable=True,
        )
        for metric, (name, meaning) in _METRICS.items()
    ),
    Route(
        "/nms",
        "Non-maximum suppression",
        "Hard or soft, within each label. With `merge`, each kept box stands for those that it suppressed.",
        checked(schemas.NmsRequest),
        replies.NmsReply,
        operations.nms,
        examples.NMS,
    ),
    Route(
        "/convert",
        "Write boxes in another format",
        "A conversion that would change a box's shape needs `fit`.",
        checked(schemas.ConvertRequest),
        replies.ConvertReply,
        operations.convert,
        examples.CONVERT,
    ),
    Route(
        "/loss",
        "Loss and exact gradient",
        "1 - metric for each pair, and its derivative by the numbers of `a`, for the five-number centre formats.",
        checked(schemas.LossRequest),
        replies.LossReply,
        operations.loss,
        examples.LOSS,
        values=lambda request: 6 * len(request["a"]),
        mergeable=True,
    ),
    Route(
        "/match",
        "Match two sets one to one",
        "The most pairs with equal labels that reach the threshold, and among those the most total IoU.",
        checked(schemas.MatchRequest),
        rotiou.Matching,
        library_call(rotiou.match),
        examples.MATCH,
    ),
    Route(
        "/consensus",
        "Fuse labelers' boxes",
        "One box and one class for each object that enough labelers drew.",
        checked(review_schemas.ConsensusRequest),
        rotiou.Consensus,
        library_call(rotiou.consensus),
        examples.CONSENSUS,
        least_work=_REPORT_WORK,
        threaded=False,
    ),
    Route(
        "/evaluate",
        "Score detectors",
        f"AP, its curves, the errors and the probable label errors of every labeler but `gold`. {_SPREADSHEETS}",
        checked(review_schemas.EvaluationRequest),
        rotiou.Evaluation,
        operations.evaluation,
        examples.EVALUATION,
        other_media=(ZIP,),
        least_work=_REPORT_WORK,
        threaded=False,
    ),
]
_BATCH = Route(
    "/batch",
    "Many requests in one",
    "Results come in order, and a bad item fails alone. The limits hold for the whole batch together.",
    TypeAdapter(schemas.BatchRequest),
    replies.BatchReply,
    partial(run_batch, {route.path: route for route in _SINGLE}),
    examples.BATCH,
    threaded=False,
)
_UPLOADS = [
    Route(
        "/agreement/files",
        "Score labelers from their tools' exports",
        f"As `/agreement`. For `Accept: text/html` the reply is the review report. {_SPREADSHEETS}",
        uploads.AGREEMENT_FORM,
        rotiou.Agreement,
        uploads.agreement,
        examples.AGREEMENT_FILES,
        upload=True,
        other_media=(HTML, ZIP),
        threaded=False,
    ),
    Route(
        "/consensus/files",
        "Fuse exports into one",
        "As `/consensus`. The reply is an export of the kind `to`, zipped if that is a folder. The header `X-Summary` "
        "says what was written, and `X-Warnings` is a JSON list of what was skipped or assumed.",
        uploads.CONSENSUS_FORM,
        None,
        uploads.consensus,
        examples.CONSENSUS_FILES,
        upload=True,
        other_media=("*/*",),
        threaded=False,
    ),
    Route(
        "/evaluate/files",
        "Score detectors from their files",
        "As `/evaluate`. The first file is the truth, unless `gold` names another. For `Accept: text/html` the reply "
        f"is a page with the curves and the suspects. {_SPREADSHEETS}",
        uploads.EVALUATION_FORM,
        rotiou.Evaluation,
        uploads.evaluation,
        examples.EVALUATION_FILES,
        upload=True,
        other_media=(HTML, ZIP),
        threaded=False,
    ),
]

ROUTES = {route.path: route for route in (*_SINGLE, _BATCH, *_UPLOADS)}
EXAMPLES = {path: route.example for path, route in ROUTES.items() if not route.upload}
