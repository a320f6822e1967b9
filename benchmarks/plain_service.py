"""What a careful user would write instead of rotiou: typed FastAPI routes around powerboxes, answering with orjson."""

import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel

from benchmarks import plain

app = FastAPI()


class MatrixRequest(BaseModel):
    a: list[list[float]]
    b: list[list[float]]


class Annotation(BaseModel):
    labeler: str
    boxes: list[list[float]]
    labels: list[int]


class Image(BaseModel):
    id: str
    annotations: list[Annotation]


class AgreementRequest(BaseModel):
    images: list[Image]


def as_json(result):
    return Response(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


@app.post("/matrix")
async def matrix(request: MatrixRequest):
    return as_json({"values": 1 - plain.iou_distance(np.array(request.a), np.array(request.b))})


@app.post("/agreement")
async def agreement(request: AgreementRequest):
    images = [
        {"annotations": [{"boxes": np.array(one.boxes), "labels": np.array(one.labels)} for one in image.annotations]}
        for image in request.images
    ]
    return as_json({"f1": plain.loop(images)})
