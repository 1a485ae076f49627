import json
import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.model import load_model
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.students import student as students
from purify.pipelines.teaching.students.lessons import Lesson
from purify.pipelines.teaching.students.student import train_student, verdicts_of
from tests.judge.test_training import CRITERIA, story, unwanted, write_stories
from tests.judge.texts import CLEAN
from tests.support.command import run_purify
from tests.support.corpora import page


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
    junk = deleted(load_model(), document)
    assert aside not in junk
    return Lesson(document, frozenset(junk | {aside}), corrected=frozenset({aside}))


@pytest.mark.parametrize("count", [1, 12])
def test_a_student_of_the_judges_own_verdicts_judges_as_it_does(count):
    documents = [Document(page(n)) for n in range(count)]
    lessons = [Lesson(each, frozenset(deleted(load_model(), each))) for each in documents]
    taught = train_student(lessons, None)
    assert "own verdicts" in taught.caution
    others = [Lesson(Document(text), frozenset()) for text in [page(99), *CLEAN.values()]]
    assert verdicts_of(taught.model, others) == verdicts_of(load_model(), others)


def test_corrections_hold_on_the_sites_other_pages_and_nowhere_else(tmp_path):
    taught = train_student([corrected(seed) for seed in range(3)], None)
    assert (taught.before.wrong_lines, taught.after.wrong_lines, taught.caution) == (3, 0, None)
    taught.model.save(tmp_path / "student")
    student, unseen = load_model(str(tmp_path / "student")), corrected(7)
    assert deleted(student, unseen.document) == unseen.junk
    elsewhere, _ = site_page(7, menu="Valley")
    assert deleted(student, elsewhere) == deleted(load_model(), elsewhere)


@pytest.mark.parametrize("threshold", [0.0, 0.6, 0.97, 1.0])
def test_a_slight_shift_turns_only_a_line_near_the_runs_threshold(threshold):
    document, aside = site_page(0)
    adapter = train_student([corrected(0)], None).model.adapter
    slight = replace(adapter, weights=adapter.weights / np.abs(adapter.weights).sum() / 2)
    far = Verdict(scores=np.full(len(document.lines), 0.7, np.float32))
    assert slight.amend(document, far, 0.97).deleted == {}
    near = Verdict(scores=np.full(len(document.lines), threshold, np.float32))
    assert aside in slight.amend(document, near, threshold).deleted


def test_one_document_teaches_but_cannot_be_measured():
    lesson = corrected(0)
    taught = train_student([lesson], None)
    assert (taught.after, "one document" in taught.caution) == (None, True)
    assert deleted(taught.model, lesson.document) == lesson.junk


def test_two_documents_that_show_no_gain_ask_for_a_third():
    lesson, (other, _) = corrected(0), site_page(1, menu="Valley")
    left = Lesson(other, frozenset(deleted(load_model(), other)))
    assert "a third" in train_student([lesson, left], None).caution


def test_labels_that_contradict_each_other_leave_the_built_in_judge():
    document, aside = site_page(0)
    usual = frozenset(deleted(load_model(), document))
    story_lines = frozenset(range(1, len(document.lines) + 1)) - usual - {aside}
    taught = train_student([Lesson(document, usual | story_lines), Lesson(document, usual)], None)
    assert "worse" in taught.caution
    assert deleted(taught.model, document) == usual


def test_a_corrected_line_outweighs_the_same_line_left_alone():
    lesson = corrected(0)
    left = Lesson(lesson.document, lesson.junk - lesson.corrected, corrected=frozenset())
    kept_on_purpose = replace(left, corrected=lesson.corrected)
    unnoticed = replace(lesson, corrected=frozenset())
    base = load_model()
    for lessons, expected in (([lesson, left], lesson), ([unnoticed, kept_on_purpose], left)):
        assert deleted(students.learn(base, lessons)[0], lesson.document) == expected.junk


def test_tuned_networks_learn_a_rule_that_no_word_gives_away():
    def lesson(seed):
        return Lesson(Document(page(seed, 3)), frozenset())

    lessons, base = [lesson(seed) for seed in range(40)], load_model()
    further = students.tuned(base, students._examples(lessons, verdicts_of(base, lessons))[0])
    unseen = lesson(99).document
    assert len(deleted(further, unseen)) < len(deleted(base, unseen)) / 2


def test_labels_keep_their_markup_and_a_damaged_one_is_named(tmp_path):
    document, aside = site_page(0)
    row = {"text": document.text, "junk": [aside], "corrected": [aside]}
    markup, path = document.markup.to_json(), tmp_path / "labels.jsonl"
    path.write_text(json.dumps(row | {"markup": markup}))
    (gold,) = read_gold(str(path))
    assert gold.corrected == {aside}
    first, second = verdicts_of(load_model(), [Lesson(x, ()) for x in (document, gold.document)])
    assert first.scores.tolist() == second.scores.tolist()
    for damage in ({"owners": [99] * len(document.lines)}, {"linked": []}, {"parents": None}):
        path.write_text(json.dumps(row | {"markup": markup | damage}))
        with pytest.raises(purify.InputError, match='row 1: its "markup" does not fit'):
            list(read_gold(str(path)))


def test_a_damaged_adapter_is_refused(tmp_path):
    model = train_student([corrected(0)], None).model
    weights = np.full_like(model.adapter.weights, np.nan)
    replace(model, adapter=replace(model.adapter, weights=weights)).save(tmp_path / "student")
    with pytest.raises(purify.InputError, match="its adapter is damaged"):
        load_model(str(tmp_path / "student"))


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

    student = train_student([lesson(seed) for seed in range(30)], None).model
    assert deleted(student, Document(lesson(100).document.text.replace("$", "¥"))) == {1, 7, 10}


def test_a_student_may_delete_where_the_built_in_judge_never_does():
    def log(seed):
        levels = Random(seed).choices(["INFO", "DEBUG", "ERROR"], k=12)
        text = "".join(f"09:00:{seed + 10} {level} job {n} ran\n" for n, level in enumerate(levels))
        return Lesson(Document(text), frozenset(n for n, x in enumerate(levels, 1) if x == "DEBUG"))

    student, unseen = train_student([log(seed) for seed in range(15)], None).model, log(40)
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
