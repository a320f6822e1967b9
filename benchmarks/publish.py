"""Writes the figures of results.json into the README and docs/performance.md, and draws their chart."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS, CHART = ROOT / "benchmarks" / "results.json", ROOT / "docs" / "images" / "speed.svg"
PAGES = ROOT / "README.md", ROOT / "docs" / "performance.md"
LEFT, WIDTH, ROW = 330, 380, 24

_LIBRARY, _POLYGONS, _AGREEMENT = "Library, 1 thread", "Polygons, 1 thread", "Agreement, 1 thread"
_HTTP, _START, _COMMANDS = "HTTP, time for a request under load", "Start and memory of the service", "Command line"
# A name in the docs, its peer, and the table and the row that it comes from. A star puts it in the README.
BESIDE_PEERS = [
    ("*IoU matrix, 1000 x 1000, scene", "powerboxes", _LIBRARY, "IoU matrix, scene"),
    ("The same, aerial", "powerboxes", _LIBRARY, "IoU matrix, aerial"),
    ("The same, crowded", "powerboxes", _LIBRARY, "IoU matrix, 1000 x 1000, crowded"),
    ("The same, crowded quads", "powerboxes", _LIBRARY, "Quad IoU matrix, crowded"),
    ("The same, crowded, hull GIoU", "powerboxes", _LIBRARY, "Hull GIoU matrix, crowded"),
    ("IoU matrix, 30 x 30, scene", "powerboxes", _LIBRARY, "IoU matrix, 30 x 30, scene"),
    ("NMS of 1,000 detections", "powerboxes", _LIBRARY, "NMS of 1,000 detections"),
    ("*NMS of 10,000 detections", "powerboxes", _LIBRARY, "NMS of 10,000 detections"),
    ("NMS of 100,000 detections", "powerboxes", _LIBRARY, "NMS of 100,000 detections"),
    ("*IoU of 2,500 pairs of polygons, 30 corners", "shapely", _POLYGONS, "IoU of 2,500 pairs of 30 corners"),
    ("The same, 200 corners", "shapely", _POLYGONS, "IoU of 2,500 pairs of 200 corners"),
    ("Polygon matrix, 50 x 50, 30 corners", "shapely", _POLYGONS, "IoU matrix, 50 x 50, 30 corners"),
    ("*Whole agreement report, 200 images", "plain loop", _AGREEMENT, "Project, from lists of arrays"),
    ("The same, 100,000 images of one box", "plain loop", _AGREEMENT, "100,000 images of one box, from a table"),
    ("*COCO evaluation, 150,000 detections", "hotcoco", "Evaluation, 1 thread", "`coco`"),
    ("`/agreement`, 2 labelers x 10 boxes", "plain service", _HTTP, "`/agreement`, a task of 2 labelers x 10 boxes"),
    ("*`/agreement`, 3 labelers x 30 boxes", "plain service", _HTTP, "`/agreement`, a task of 3 x 30"),
    ("The same, with `include: []`", "plain service", _HTTP, "`/agreement`, 3 x 30, `include: []`"),
    ("`/agreement`, 200 images", "plain service", _HTTP, "`/agreement`, Project"),
    ("`/matrix`, one pair", "plain service", _HTTP, "`/matrix`, one pair"),
    ("`/matrix`, 30 x 30, scene", "plain service", _HTTP, "`/matrix`, 30 x 30, scene"),
    ("*`/matrix`, 1000 x 1000, scene, JSON", "plain service", _HTTP, "`/matrix`, 1000 x 1000, scene, JSON"),
]
ALONE = [
    ("The service, until it is ready", _START, "Ready, with them cached"),
    ("The same on a new machine, which compiles", _START, "Ready, with no compiled kernels"),
    ("`rotiou agreement` on the README's example", _COMMANDS, "The small example"),
    ("The same on a million boxes of Label Studio JSON", _COMMANDS, "A million boxes of Label Studio"),
]


def markdown(*rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def beside_peers(tables, starred=False):
    for name, peer, title, row in BESIDE_PEERS:
        if name.startswith("*") or not starred:
            ours, _, ratio = tables[title][row][:3]
            yield name.lstrip("*"), ours, peer, ratio.removesuffix("x")


def accuracy(tables):
    title = next(title for title in tables if title.startswith("IoUs off"))
    families = list(tables[title].values())
    wrong = [sum(int(cells[at]) for cells in families) for at in range(4)]
    return markdown(("", "rotiou", "powerboxes", "OpenCV", "shapely"), ("Off by more than 0.0001", *wrong))


def figures(results):
    """The text of each `<!-- figures: NAME -->` block."""
    tables, heading = results["tables"], ("Call", "rotiou", "Beside", "Times as fast")
    alone = [(name, tables[title][row][0], *tables[title][row][2:3]) for name, title, row in ALONE]
    alone = [(name, time, "".join(memory).removesuffix(" **missed**")) for name, time, *memory in alone]
    return {
        "machine": f"{results['machine']}\n",
        "headline": markdown(heading, *beside_peers(tables, starred=True)),
        "peers": markdown(heading, *beside_peers(tables)),
        "alone": markdown(("Job", "Time", "Peak memory"), *alone),
        "accuracy": accuracy(tables),
    }


def chart(results):
    bars = [
        (name.replace("`", ""), peer, float(ratio)) for name, _, peer, ratio in beside_peers(results["tables"], True)
    ]
    scale, height = WIDTH / max(ratio for *_, ratio in bars), ROW * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 {height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="22" font-weight="bold">Times as fast as the peer, on one thread</text>',
    ]
    for at, (name, peer, ratio) in enumerate(bars):
        top, length = ROW * at + 36, round(ratio * scale)
        parts.append(f'<text x="{LEFT - 8}" y="{top + 13}" text-anchor="end">{name}</text>')
        parts.append(f'<rect x="{LEFT}" y="{top}" width="{length}" height="17" fill="#2166ac"/>')
        parts.append(f'<text x="{LEFT + length + 6}" y="{top + 13}">{ratio}x {peer}</text>')
    return "\n".join([*parts, "</svg>", ""])


def published():
    """What each generated file should hold."""
    results = json.loads(RESULTS.read_text())
    blocks = figures(results)

    def filled(page):
        pattern = r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)"
        return re.sub(pattern, lambda found: found[1] + blocks[found[2]] + found[3], page.read_text(), flags=re.S)

    return {CHART: chart(results)} | {page: filled(page) for page in PAGES}


def record(machine, tables):
    """Keep these rows in place of their earlier figures."""
    kept = json.loads(RESULTS.read_text())["tables"] if RESULTS.exists() else {}
    shown = {title for *_, title, _ in BESIDE_PEERS + ALONE}
    kept |= {title: rows for title, rows in tables.items() if title in shown or title.startswith("IoUs off")}
    RESULTS.write_text(json.dumps({"machine": machine, "tables": kept}, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    for path, text in published().items():
        path.write_text(text)
