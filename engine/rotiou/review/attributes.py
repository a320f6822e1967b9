"""Compares the attributes of matched shapes."""

import math
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rotiou.cpu.ordering import group_by
from rotiou.errors import InputError
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.merging import AttributeSums
from rotiou.review.objects import Objects
from rotiou.review.records import Records
from rotiou.review.report import AttributeScore, Value
from rotiou.review.tallies import BY_LABEL, add_coincidences
from rotiou.runtime.budget import Budget
from rotiou.table import Table

# The code of a value that was left empty by someone who fills it in elsewhere, and of one that is never compared.
EMPTY, NOT_COMPARED = 0, -1


class Attribute(NamedTuple):
    name: str
    codes: Ints  # By shape.
    values: list[Value | None]  # By code, as first written.
    texts: list[str]  # By code, as compared.
    is_text: bool
    unused_by: list[int]  # The labelers with shapes who never give it, as when their tool cannot.


def _spelling(value: Any) -> str:
    """Tools store one value as true or "true", and as 3, 3.0 or "3"; systems store accents in two ways."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _coded(name: str, column: Sequence[Any], labeler: Ints, labeler_count: int, is_text: bool) -> Attribute:
    # True and 1 are one key to Python, so the type is part of it.
    keys = list(zip(map(type, column), column, strict=True))
    spellings = {key: _spelling(key[1]) for key in dict.fromkeys(keys)}
    texts = sorted({"", *spellings.values()})
    by_text = {text: code for code, text in enumerate(texts)}
    by_key = {key: by_text[text] for key, text in spellings.items()}
    values: list[Value | None] = [None] * len(texts)
    for (_, value), code in sorted(by_key.items(), key=lambda item: repr(item[0])):
        values[code] = None if code == EMPTY else value
    codes = np.fromiter(map(by_key.__getitem__, keys), np.int64, len(keys))
    draws = np.bincount(labeler, minlength=labeler_count) > 0
    uses = np.bincount(labeler[codes != EMPTY], minlength=labeler_count) > 0
    codes[~uses[labeler]] = NOT_COMPARED
    return Attribute(name, codes, values, texts, is_text, np.flatnonzero(draws & ~uses).tolist())


def coded_attributes(table: Table, text_attributes: Any = None) -> list[Attribute]:
    if text_attributes is not None and not (
        isinstance(text_attributes, list | tuple | set | frozenset) and all(isinstance(n, str) for n in text_attributes)
    ):
        raise InputError(("text_attributes",), "Expected a list of names of attributes")
    if not table.attributes:
        return []
    labeler, count = table.labeler_of_shapes(), len(table.labeler_names)
    return [
        _coded(name, table.attributes[name], labeler, count, name in (text_attributes or ()))
        for name in sorted(table.attributes)
    ]


def recoded(attributes: list[Attribute], table: Table) -> list[Attribute]:
    """A project's attributes, with the codes of the shapes in a part of it."""
    found = []
    for attribute, own in zip(attributes, coded_attributes(table) if attributes else [], strict=True):
        places = np.array([bisect_left(attribute.texts, text) for text in own.texts])
        is_unused = np.repeat(np.isin(table.labeler, attribute.unused_by), np.diff(table.first_shape))
        found.append(attribute._replace(codes=np.where(is_unused, NOT_COMPARED, places[np.maximum(own.codes, EMPTY)])))
    return found


def _similarity(attribute: Attribute, first: Ints, second: Ints, budget: Budget) -> Floats:
    """The sum over pairs of codes, in two parts that are whole multiples of a power of two, and so add exactly."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    ours, theirs = ([attribute.texts[code] for code in codes.tolist()] for codes in (first, second))
    steps = sum(len(one) * (len(other) // 64 + 1) for one, other in zip(ours, theirs, strict=True))
    budget.spend(steps, remedy=f"leave {attribute.name!r:.80} out of text_attributes")
    values = cpdist(ours, theirs, scorer=Levenshtein.normalized_similarity, dtype=np.float64)
    coarse = np.rint(values * 2.0**26) / 2.0**26
    return np.array([coarse.sum(), (np.rint((values - coarse) * 2.0**53) / 2.0**53).sum()])


def _coincidences(attribute: Attribute, codes: Ints, matches: Ints) -> Records:
    """The units of alpha are the objects, and their values those of the shapes that have a match."""
    rows = np.zeros(0 if attribute.is_text else len(attribute.values), BY_LABEL)
    if len(rows) and len(matches):
        shapes, first = np.unique(matches[:, :2], return_index=True)
        of_shape = matches[:, 2:].ravel()[first]
        objects = Objects(of_shape, *group_by(of_shape, int(of_shape.max()) + 1))
        # An object on which everyone left it empty says nothing about this attribute.
        is_given = np.bincount(of_shape, codes[shapes] > EMPTY) > 0
        add_coincidences(objects, np.where(is_given[of_shape], codes[shapes], NOT_COMPARED), rows)
    return rows


def sum_attribute(attribute: Attribute, shapes: slice, matches: Ints, budget: Budget) -> AttributeSums:
    """Over one run's matches, which are rows of two shapes and their objects."""
    codes = attribute.codes[shapes]
    first, second = codes[matches[:, 0]], codes[matches[:, 1]]
    compared = (np.minimum(first, second) >= EMPTY) & (np.maximum(first, second) > EMPTY)
    differ = compared & (first != second)
    equal, similarity = compared.sum() - differ.sum(), np.zeros(2)
    if attribute.is_text and differ.any():
        similarity = _similarity(attribute, first[differ], second[differ], budget)
    return AttributeSums(np.array([compared.sum(), equal]), similarity, _coincidences(attribute, codes, matches))


def nominal_alpha(shared: list[int], coinciding: list[complex]) -> float | None:
    """1 - observed / expected disagreement, from the coincidences of each value. None if only one value occurs."""
    total, diagonal = sum(shared), sum(coinciding)
    expected = total**2 - sum([count**2 for count in shared])
    return 1 - (total - 1) * math.fsum((total, -diagonal.real, -diagonal.imag)) / expected if expected else None


def attribute_score(attribute: Attribute, sums: AttributeSums) -> AttributeScore:
    compared, equal = sums.counts.tolist()
    alpha = nominal_alpha(sums.coincidences["shared"].tolist(), sums.coincidences["coinciding"].tolist())
    similarity = (equal + float(sums.similarity.sum())) / compared if compared and attribute.is_text else None
    return AttributeScore(attribute.name, compared, equal / compared if compared else None, alpha, similarity)
