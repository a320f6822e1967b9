"""Reads what a page shows."""

import re

import numpy as np

import rotiou


def cells(page, table):
    return page.eval_on_selector_all(f"{table} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def corners(rows):
    return rotiou.convert(rows, {"format": "quad"}, format="opencv").reshape(-1, 4, 2)


def rings(page, selector):
    """The rings of the first such path, in its figure's pixels."""
    path = page.locator(selector).first.get_attribute("d")
    return [np.array(re.findall(r"[^LZ,]+", ring), float).reshape(-1, 2) for ring in path.split("M")[1:]]


def on_image(page, selector, size, within=".viewer"):
    """The same in the coordinates of an image of that size, which has no picture."""
    low, _, high, _ = rings(page, f"{within} .sheet")[0]
    return [(ring - low) / (high - low) * size for ring in rings(page, f"{within} {selector}")]


def next_frame(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def drag(page, start, stop):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=3)
    page.mouse.up()


def touch(session, *moments):
    """Each moment lists where the fingers are."""
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
