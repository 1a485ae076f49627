import io
import json
import pickle
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.student.file import from_bytes, to_bytes
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.judges.builtin.student.rounds import Round
from purify.pipelines.judges.builtin.student.traits import traits_of
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.students import student as students
from purify.pipelines.teaching.students.fitting import fit_head
from purify.pipelines.teaching.students.lessons import Lesson, verdicts_of
from purify.pipelines.teaching.students.student import train_student
from tests.judge.test_training import CRITERIA, story, unwanted, write_stories
from tests.judge.texts import CLEAN
from tests.support.command import run_purify
from tests.support.corpora import page

RELEASED = Path(__file__).parents[1] / "release/students/2.npz"


def deleted(model, document):
    return set(verdicts_of(model, [Lesson(document, frozenset())])[0].deleted)


def site_html(seed, menu="Harbour"):
    """One paragraph is an aside, which only the markup tells from the story."""
    paragraphs = page(seed, 6).split("\n")[7:13]
    aside = 1 + seed % 4
    body = "".join(
        f"<p class={'kicker' if n == aside else 'story'}>{text}"
        for n, text in enumerate(paragraphs)
    )
    topics = ["news", "sport", "jobs", "shop", "weather", "travel", "contact", "archive", "video"]
    links = "".join(f"<li><a href=/>{menu} {topic}</a>" for topic in topics)
    return f"<nav><ul>{links}</ul></nav><article>{body}</article>", paragraphs[aside]


def site_page(seed, menu="Harbour"):
    html, aside = site_html(seed, menu)
    document = read_page(html)
    return document, document.lines.index(aside + "\n") + 1


def corrected(seed):
    document, aside = site_page(seed)
    junk = deleted(Student(), document)
    assert aside not in junk
    return Lesson(document, frozenset(junk | {aside}), corrected=frozenset({aside}))


@pytest.mark.parametrize("count", [1, 12])
def test_a_student_of_the_judges_own_verdicts_judges_as_it_does(count):
    documents = [Document(page(n)) for n in range(count)]
    lessons = [Lesson(each, frozenset(deleted(Student(), each))) for each in documents]
    taught = train_student(lessons, Student())
    assert "own verdicts" in taught.caution
    others = [Lesson(Document(text), frozenset()) for text in [page(99), *CLEAN.values()]]
    assert verdicts_of(taught.student, others) == verdicts_of(Student(), others)


def test_corrections_hold_on_the_sites_other_pages_and_nowhere_else():
    taught = train_student([corrected(seed) for seed in range(3)], Student())
    assert (taught.before.wrong_lines, taught.after.wrong_lines, taught.caution) == (3, 0, None)
    student, unseen = from_bytes(to_bytes(taught.student)), corrected(7)
    assert deleted(student, unseen.document) == unseen.junk
    elsewhere, _ = site_page(7, menu="Valley")
    assert deleted(student, elsewhere) == deleted(Student(), elsewhere)


@pytest.mark.parametrize("threshold", [0.0, 0.6, 0.97, 1.0])
def test_a_slight_shift_turns_only_a_line_near_the_runs_threshold(threshold):
    document, aside = site_page(0)
    adapter = train_student([corrected(0)], Student()).student.rounds[0].adapter
    weights, traits = adapter.weights / np.abs(adapter.weights).sum() / 2, traits_of(document)
    slight = Round(adapter=replace(adapter, weights=weights))
    far = Verdict(scores=np.full(len(document.lines), 0.7, np.float32))
    assert slight.amend(document, traits, far, 0.97).deleted == {}
    near = Verdict(scores=np.full(len(document.lines), threshold, np.float32))
    assert aside in slight.amend(document, traits, near, threshold).deleted


def test_one_document_teaches_but_cannot_be_measured():
    lesson = corrected(0)
    taught = train_student([lesson], Student())
    assert (taught.after, "one document" in taught.caution) == (None, True)
    assert deleted(taught.student, lesson.document) == lesson.junk


def test_two_documents_that_show_no_gain_ask_for_a_third():
    lesson, (other, _) = corrected(0), site_page(1, menu="Valley")
    left = Lesson(other, frozenset(deleted(Student(), other)))
    assert "a third" in train_student([lesson, left], Student()).caution


def test_labels_that_contradict_each_other_leave_the_built_in_judge():
    document, aside = site_page(0)
    usual = frozenset(deleted(Student(), document))
    story_lines = frozenset(range(1, len(document.lines) + 1)) - usual - {aside}
    taught = train_student(
        [Lesson(document, usual | story_lines), Lesson(document, usual)], Student()
    )
    assert "worse" in taught.caution
    assert deleted(taught.student, document) == usual


def test_a_corrected_line_outweighs_the_same_line_left_alone():
    lesson = corrected(0)
    left = Lesson(lesson.document, lesson.junk - lesson.corrected, corrected=frozenset())
    kept_on_purpose = replace(left, corrected=lesson.corrected)
    unnoticed = replace(lesson, corrected=frozenset())
    base = Student()
    for lessons, expected in (([lesson, left], lesson), ([unnoticed, kept_on_purpose], left)):
        assert deleted(students.learn(base, lessons)[0], lesson.document) == expected.junk


def test_a_head_learns_a_rule_that_no_word_gives_away():
    def lesson(seed):
        return Lesson(Document(page(seed, 3)), frozenset())

    graded = students._graded(Student(), [lesson(seed) for seed in range(100)])
    head = fit_head(graded, [np.ones(len(each.junk), bool) for each in graded])
    student, unseen = (
        from_bytes(to_bytes(Student(rounds=(Round(head=head),)))),
        lesson(199).document,
    )
    assert len(deleted(student, unseen)) < len(deleted(Student(), unseen)) / 2


def test_a_second_round_keeps_the_lessons_of_the_first():
    first = train_student([corrected(seed) for seed in range(3)], Student()).student
    others = [site_page(seed, "Valley") for seed in range(10, 14)]
    *lessons, last = (Lesson(x, frozenset(deleted(first, x) | {aside})) for x, aside in others)
    second = from_bytes(to_bytes(train_student(lessons, first).student))
    for unseen in (corrected(7), last):
        assert deleted(second, unseen.document) == unseen.junk


def test_labels_keep_their_markup_and_a_damaged_one_is_named(tmp_path):
    document, aside = site_page(0)
    row = {"text": document.text, "junk": [aside], "corrected": [aside]}
    markup, path = document.markup.to_json(), tmp_path / "labels.jsonl"
    path.write_text(json.dumps(row | {"markup": markup}))
    (gold,) = read_gold(str(path))
    assert gold.corrected == {aside}
    first, second = verdicts_of(Student(), [Lesson(x, ()) for x in (document, gold.document)])
    assert first.scores.tolist() == second.scores.tolist()
    for damage in ({"owners": [99] * len(document.lines)}, {"linked": []}, {"parents": None}):
        path.write_text(json.dumps(row | {"markup": markup | damage}))
        with pytest.raises(purify.InputError, match='row 1: its "markup" does not fit'):
            list(read_gold(str(path)))


def test_a_damaged_adapter_is_refused():
    adapter = train_student([corrected(0)], Student()).student.rounds[0].adapter
    damaged = replace(adapter, weights=np.full_like(adapter.weights, np.nan))
    with pytest.raises(purify.InputError, match="adapter/weights array is damaged"):
        from_bytes(to_bytes(Student(rounds=(Round(adapter=damaged),))))


def altered(**arrays):
    file = io.BytesIO()
    with np.load(RELEASED) as original:
        np.savez(file, **{**original, **arrays})
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: pickle.dumps({"a": 1}), "another kind of file"),
        (lambda: RELEASED.read_bytes()[:-5000], "damaged"),
        (lambda: altered(header=np.frombuffer(b'{"format": 99}', np.uint8)), "format 99"),
        (lambda: altered(scripts=np.array([{}], object)), "Object arrays cannot be loaded"),
        (lambda: altered(dropping=np.array([-1], np.int32)), "dropping array is damaged"),
        (lambda: altered(**{"weights/verdict": np.zeros(3)}), "verdict array is damaged"),
        (lambda: altered(**{"weights1/line": np.zeros(3)}), "line array is damaged"),
    ],
)
def test_a_bad_student_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "pupil").write_bytes(content())
    with pytest.raises(purify.InputError, match=f"pupil: not a student .*{cause}"):
        purify.clean("text", student=tmp_path / "pupil")


@pytest.mark.slow
def test_an_llm_teaches_a_student_its_criteria(tmp_path, model_server):
    model_server.rule = lambda request: unwanted(request.lines.items())
    corpus, student = write_stories(tmp_path / "corpus.jsonl", 60), tmp_path / "student"
    done = run_purify("train", corpus, "--criteria", CRITERIA, "-o", student, env=model_server.env)
    assert done.returncode == 0, done.stderr
    assert re.search(
        r"36 documents not trained on\n  student +100.0% of words", done.stdout.decode()
    )
    assert all(CRITERIA in request.messages[0]["content"] for request in model_server.requests)
    assert sum(len(request.lines) for request in model_server.requests) < 600

    unseen = story(1000)
    assert purify.clean(unseen).deleted == [1, 10]
    assert purify.clean(unseen, CRITERIA, student=student).deleted == [1, 7]
    assert purify.clean(CLEAN["poem"], student=student).deleted == []
    with pytest.raises(purify.SettingsError, match="trained for other criteria"):
        purify.clean(unseen, "Delete dates.", student=student)


@pytest.mark.slow
def test_a_student_learns_from_labels(tmp_path):
    labels, student = (
        write_stories(tmp_path / "labels.jsonl", 20, labelled=True),
        tmp_path / "student",
    )
    assert run_purify("train", labels, "-o", student).returncode == 0
    done = run_purify("clean", "-", "--student", student, input=story(1000).encode())
    assert done.stdout.decode().splitlines() == [
        story(1000).splitlines()[n] for n in (1, 2, 3, 4, 5, 7, 8, 9)
    ]


def test_two_currencies_teach_the_others_but_not_a_mark_that_was_kept():
    def lesson(seed):
        text = story(seed).replace("$", "$£"[seed % 2]).replace("long wait,", "wait of 5% 3 days,")
        return Lesson(Document(text), frozenset({1, 3 + seed % 6, 10}))

    student = train_student([lesson(seed) for seed in range(30)], Student()).student
    assert deleted(student, Document(lesson(100).document.text.replace("$", "¥"))) == {1, 7, 10}


def test_a_student_may_delete_where_the_built_in_judge_never_does():
    def log(seed):
        levels = Random(seed).choices(["INFO", "DEBUG", "ERROR"], k=12)
        text = "".join(f"09:00:{seed + 10} {level} job {n} ran\n" for n, level in enumerate(levels))
        return Lesson(Document(text), frozenset(n for n, x in enumerate(levels, 1) if x == "DEBUG"))

    student, unseen = train_student([log(seed) for seed in range(15)], Student()).student, log(40)
    assert deleted(student, unseen.document) == unseen.junk


def test_the_budget_limits_the_sample(tmp_path, model_server):
    corpus = write_stories(tmp_path / "corpus.jsonl", 60)
    arguments = ("--price", "1000,1000", "--budget", "5", "-o", tmp_path / "student")
    done = run_purify("train", corpus, *arguments, env=model_server.env)
    assert done.returncode == 0, done.stderr
    assert re.search(r"the budget allows \d+ of the 60", done.stderr)
    assert 0 < model_server.prompt_tokens + model_server.completion_tokens <= 5000


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("student", "name one with --model"),
        ("corpus.jsonl", "also an input"),
        ("no/student", "folder does not exist"),
    ],
)
def test_a_wrong_call_trains_nothing(tmp_path, output, message):
    corpus = write_stories(tmp_path / "corpus.jsonl", 2)
    done = run_purify("train", corpus, "-o", tmp_path / output)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [corpus])
    assert message in done.stderr
