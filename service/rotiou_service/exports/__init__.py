"""From the files that annotation tools export to a project that the engine can score, and back."""

from rotiou_service.exports.evaluating import evaluate_project
from rotiou_service.exports.files import zip_of
from rotiou_service.exports.fusing import Fused, fuse_project
from rotiou_service.exports.project import Project, read_paths, read_uploads
from rotiou_service.exports.scoring import score_project, scored_table
from rotiou_service.exports.spreadsheets import evaluation_spreadsheets, spreadsheets
from rotiou_service.options import ReadOptions

__all__ = [
    "Fused",
    "Project",
    "ReadOptions",
    "evaluate_project",
    "evaluation_spreadsheets",
    "fuse_project",
    "read_paths",
    "read_uploads",
    "score_project",
    "scored_table",
    "spreadsheets",
    "zip_of",
]
