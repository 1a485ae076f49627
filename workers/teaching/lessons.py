"""Reads from finished jobs what a student is taught on: corrections, and a sample for the LLM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from purify.db.models.jobs import Job
from purify.pipelines.judges.builtin.student.file import from_bytes
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.teaching.students.lessons import Lesson, verdicts_of
from purify.pipelines.teaching.students.student import learn
from purify.workers.job_request import JobRequest
from purify.workers.judging import students
from purify.workers.results import corrections
from purify.workers.results.judged import Judged
from purify.workers.service import Service
from purify.workers.storage import layout


def from_corrections(service: Service, job: Job) -> Iterator[Lesson]:
    """Of a large text that was not checked as a whole, only the sections with a correction."""
    request = JobRequest.model_validate(job.request)
    options, unruled = request.options, _student_under_rules(service, request)
    for _, sections, is_checked in corrections.labelled(service, job):
        for section in sections:
            if (is_checked or section.corrected) and section.document.text.strip():
                lesson = _lesson(section)
                if request.judge == "local":
                    lesson = replace(lesson, threshold=options.threshold, kind=options.kind)
                yield _over(unruled, lesson) if unruled else lesson


def _student_under_rules(service: Service, request: JobRequest) -> Student | None:
    """The job's judge without its patterns, if it had any.

    A student need not learn what they do.
    """
    options = request.options
    has_rules = options.keep or options.drop or options.plain_criteria or request.drop_repeated
    if request.judge != "local" or not has_rules:
        return None
    if not request.student:
        return Student()
    if not service.store.exists(layout.student(request.student)):
        return None
    with TemporaryDirectory() as folder:
        return from_bytes(students.fetch(service, request.student, Path(folder)).read_bytes())


def _over(student: Student, lesson: Lesson) -> Lesson:
    """The student's verdict, with the lesson's corrections and nothing else of it."""
    (verdict,), corrected = verdicts_of(student, [lesson]), lesson.corrected or frozenset()
    junk = frozenset(verdict.deleted) - corrected | lesson.junk & corrected
    return replace(lesson, junk=junk, asked=None)


def _lesson(section: Judged) -> Lesson:
    offset = section.first_line - 1
    return Lesson(
        section.document,
        frozenset(n - offset for n in section.deleted if not section.line(n).isspace()),
        corrected=frozenset(n - offset for n in section.corrected),
    )


def overruled(llms: Sequence[Lesson], people: Sequence[Lesson], base: Student) -> list[Lesson]:
    """The LLM's lessons, with the corrections applied to lines that resemble the corrected ones.

    Otherwise hundreds of pages with the LLM's mistake would outvote the three that were corrected.
    What `base` was taught without criteria is applied too, since the LLM is not told of it.
    """
    plain = Student()
    start = plain if base.criteria else base
    changes = [_over(start, lesson) for lesson in people if lesson.corrected]
    if not llms or not (changes or start.rounds):
        return list(llms)
    corrected = learn(start, changes)[0] if changes else start
    befores, afters = verdicts_of(plain, llms), verdicts_of(corrected, llms)
    found = []
    for lesson, before, after in zip(llms, befores, afters, strict=True):
        turned = frozenset(before.deleted) ^ frozenset(after.deleted)
        junk = lesson.junk - turned | turned & frozenset(after.deleted)
        found.append(replace(lesson, junk=junk))
    return found
