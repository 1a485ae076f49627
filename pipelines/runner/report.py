"""Writes the report of a run, in the form that its name asks for."""

import json
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import datetime

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.model import Options
from purify.pipelines.runner.output import Output
from purify.pipelines.runner.run import Run
from purify.pipelines.runner.sources import describe


def check_report_path(path: str) -> None:
    """Before the run, so that hours of work do not end in a mistyped name."""
    if _suffix(path) not in (".json", ".html") or os.path.isdir(path):
        raise SettingsError(f"{path}: a report is a file whose name ends in .json or .html")


def write_report(path: str, run: Run, inputs: Sequence[str], options: Options) -> None:
    changes, settings = run.changes and asdict(run.changes), run.work.settings
    about = {
        "inputs": list(inputs) or ["-"],
        "output": run.plan.output,
        "failed_list": run.plan.failed_list if run.stats.failures else None,
        "date": datetime.now().astimezone().isoformat(" ", "seconds"),
        "settings": asdict(options) | {"judge": settings.chosen_judge()},
        "model": settings.llm.model if run.judge.calls_model else None,
    }
    report = run.stats.report() | {"changes": changes, "run": about}
    if _suffix(path) == ".html":
        from purify.pipelines.stats.report import render_report

        text = render_report(report)
    else:
        text = json.dumps(report, ensure_ascii=False, indent=2) + "\n"
    try:
        with closing(Output(path)) as output:
            output.stream.write(text.encode("utf-8", "backslashreplace"))
            output.commit()
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {describe(error)}") from None


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()
