"""`purify train`: teaches a student, from an LLM or from line labels."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from purify.cli.options.flags import llm_options
from purify.cli.terminal.summary import counted
from purify.pipelines.core.errors import InputError, JudgeError, Paused, SettingsError
from purify.pipelines.core.money import in_dollars
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.llm import LlmSettings

if TYPE_CHECKING:
    from purify.pipelines.teaching.students.student import Taught
    from purify.pipelines.teaching.students.teaching import Course


@click.command("train")
@click.argument("corpus", nargs=-1)
@click.option("-o", "--output", required=True, metavar="PATH", help="Where the student is written.")
@click.option("--criteria", metavar="TEXT", help="What to delete or keep, in your words.")
@click.option(
    "--labels", multiple=True, metavar="FILE", help="JSONL rows of `text` and `junk` line numbers."
)
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=500,
    show_default=True,
    metavar="N",
    help="Documents for the LLM to judge.",
)
@click.option("--text-field", metavar="NAME", help="The field with the text, as in `clean`.")
@click.option("--encoding", metavar="NAME", help="The corpus's encoding.  [default: detected]")
@click.option("--html", is_flag=True, help="The text is HTML, as in `clean`.")
@llm_options
def command(
    corpus: Sequence[str],
    output: str,
    criteria: str | None,
    labels: Sequence[str],
    sample: int,
    llm: LlmSettings,
    **flags: Any,
) -> None:
    """Train a student that cleans for free, for `purify clean --student PATH`.

    The LLM named by --model judges a sample of CORPUS, which is anything that `clean` reads. With
    no model, CORPUS is files of line labels, like --labels.
    """
    from purify.pipelines.judges.builtin.student.file import save_student
    from purify.pipelines.judges.builtin.student.judge import Student
    from purify.pipelines.teaching.evaluation.gold import read_gold
    from purify.pipelines.teaching.students.lessons import Lesson
    from purify.pipelines.teaching.students.student import train_student
    from purify.pipelines.teaching.students.teaching import Course

    if not corpus and not labels:
        raise SettingsError(
            "there is nothing to learn from: give a CORPUS and --model, or --labels"
        )
    _check_output(output, [*corpus, *labels])
    course = Course()
    for path in [*labels, *(() if llm.model else corpus)]:
        try:
            rows = list(read_gold(path, labelled=True))
        except InputError as error:
            hint = "" if path in labels else ". To have an LLM label it, name one with --model"
            raise InputError(f"{error}{hint}") from None
        course.lessons += [
            Lesson(row.document, row.junk or frozenset(), corrected=row.corrected)
            for row in rows
            if row.document.text.strip()
        ]
    if llm.model and corpus:
        _teach(course, corpus, CorpusOptions(**flags), sample, llm, criteria)
    for failure in course.failures:
        _say(f"purify: left out {failure}")
    if not course.lessons:
        raise course.stop or JudgeError(
            "no document with any text was labelled, so nothing was trained"
        )
    _say(f"training on {counted(len(course.lessons), 'document')}")
    taught = train_student(course.lessons, Student(criteria))
    save_student(taught.student, Path(output))
    _say(f"wrote {output}")
    _report(taught)
    if course.stop:
        raise Paused(f"{course.stop}. The student was trained on what was judged until then")
    sys.exit(1 if course.failures else 0)


def _teach(
    course: "Course",
    corpus: Sequence[str],
    options: CorpusOptions,
    size: int,
    llm: LlmSettings,
    criteria: str | None,
) -> None:
    from purify.pipelines.judges.llm.judge import LlmJudge
    from purify.pipelines.judges.llm.provider.prices import cap
    from purify.pipelines.runner.plan import readable_sources
    from purify.pipelines.sampling.files import sample_files
    from purify.pipelines.teaching.students.teaching import teach_from

    with closing(LlmJudge(llm, criteria=criteria)) as teacher:
        read = partial(sample_files, readable_sources(corpus, options), options)
        teacher.run(teach_from(course, read, size, teacher, budget=cap(llm), say=_say))
    spent = teacher.spent
    tokens = spent.prompt_tokens + spent.completion_tokens
    cost = "" if spent.dollars is None else f", {in_dollars(spent.dollars)}"
    _say(f"LLM: {spent.requests:,} requests, {tokens:,} tokens{cost}")


def _check_output(output: str, inputs: Sequence[str]) -> None:
    """Before anything is paid for."""
    path = Path(output)
    if path.is_dir():
        raise SettingsError(f"{output} is a folder, and a student is one file: name it with -o")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise SettingsError(f"{output}: its folder does not exist or cannot be written to")
    if path.exists():
        import zipfile

        if any(os.path.exists(name) and path.samefile(name) for name in inputs):
            raise SettingsError(f"{output} is also an input, and would be overwritten")
        if path.stat().st_size and not zipfile.is_zipfile(path):
            raise SettingsError(f"{output} exists and is not a student, so it is not overwritten")


def _report(taught: "Taught") -> None:
    if taught.before and taught.after:
        held_out = counted(taught.after.documents, "document")
        click.echo(f"Agreement with the teacher on {held_out} not trained on")
        for name, found in (("student", taught.after), ("built-in judge", taught.before)):
            click.echo(f"  {name:15}{found.words:7.1%} of words{found.lines:8.1%} of lines")
    if taught.caution:
        _say(f"purify: {taught.caution}")


def _say(message: str) -> None:
    click.echo(message, err=True)
