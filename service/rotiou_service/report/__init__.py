"""The reports of agreement and of a detector, each as one self-contained HTML file."""

from rotiou_service.report.agreement import render_report
from rotiou_service.report.evaluation import render_evaluation

__all__ = ["render_evaluation", "render_report"]
