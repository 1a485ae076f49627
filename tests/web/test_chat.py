"""A thread is the same before and after a reload."""

import asyncio
import re
import threading

from playwright.sync_api import expect

from tests.support.browser import violations
from tests.support.scripted_model import call, teach
from tests.web.steps import STORY, button, held_back


def test_a_thread_is_the_same_after_a_reload(page, account):
    account.clean("old.txt", STORY)
    asked, released = threading.Event(), threading.Event()

    def hang(_request):
        asked.set()
        released.wait(60)
        return "Too late."

    deleting = call("file_manager", action="delete", file_path="old.txt")
    listing = call("file_manager", action="list")

    def say(words, *steps):
        expect(button(page, "Send")).to_be_visible()
        page.get_by_label("Message").fill(teach(words, *steps))
        page.keyboard.press("Enter")

    def thread():
        expect(page.locator(".working, .thread[aria-busy]")).to_have_count(0)
        return page.locator(".thread > *").all_inner_texts()

    page.goto("/chat")
    say("List, then delete", listing, deleting, "Kept.")
    button(page, "Decline").click()
    expect(page.locator(".reply")).to_have_text("Kept.")
    say("Delete after all", deleting)
    button(page, "Approve").wait_for()
    say("Never mind, and think long", listing, hang)
    try:
        assert asked.wait(60)
        button(page, "Stop").click()
        expect(page.locator(".thread .notice")).to_contain_text("stopped before the answer")
    finally:
        released.set()
    say("Now do delete", deleting, "Gone.")
    button(page, "Approve").click()
    expect(page.locator(".reply").last).to_have_text("Gone.")
    answers = page.locator(".answered")
    expect(answers.locator("strong")).to_have_text(["You declined", "You declined", "You approved"])
    expect(answers).to_contain_text(["old.txt"] * 3)

    before = thread()
    page.reload()
    expect(answers).to_have_count(3)
    assert thread() == before

    # As a process that was killed in a turn leaves it.
    account.cluster.sql(
        "UPDATE conversations SET turn = id, turn_until = now() WHERE id = :id",
        id=page.url.rpartition("/")[2],
    )
    page.reload()
    expect(page.locator(".thread .notice")).to_have_count(2)
    say("Are you there", "Yes.")
    expect(page.locator(".reply").last).to_have_text("Yes.")
    page.reload()
    expect(page.locator(".thread .notice")).to_have_count(2)


def test_leaving_a_conversation_loses_nothing_and_misleads_nobody(page, account, monkeypatch):
    model, released = account.cluster.model, threading.Event()
    account.clean("old.txt", STORY)
    message, rule = page.get_by_label("Message"), model.rule

    async def judge_slowly(request):
        while "tools" not in request.body and not released.is_set():
            await asyncio.sleep(0.05)
        return rule(request)

    def say(words, *steps):
        message.fill(teach(words, *steps))
        page.keyboard.press("Enter")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/chat")
    owner = account.cluster.caller(account.key).owner
    expect(page.locator(".whose")).to_have_text(f"Key of {owner} can write")
    expect(page.locator("#access")).to_be_in_viewport()
    with page.expect_response("**/ui/chat"), held_back(page, "**/ui/chat"):
        say("Too hasty", "Hello.")
        page.get_by_role("link", name="Jobs").click()
        expect(page.locator("h1")).to_have_text("Jobs")
    expect(page.locator("#access")).to_be_visible()
    assert page.url.endswith("/jobs")
    page.get_by_role("link", name="Chat").click()
    expect(message).to_have_value("Too hasty")
    button(page, "Send").click()
    expect(page.locator("aside li")).to_contain_text(["Too hasty"])

    page.get_by_role("link", name="New conversation").click()
    expect(page.locator(".thread .empty")).to_be_visible()
    monkeypatch.setattr(model, "rule", judge_slowly)
    try:
        say("Clean it slowly", call("purify", file_path="old.txt", criteria="in no hurry"))
        expect(page.locator(".working")).to_contain_text("Cleaning old.txt")
        message.fill("A draft")
        button(page, "Delete Too hasty").click()
        button(page, "Delete").click()
        expect(page.locator("aside li")).to_have_count(0)
        expect(button(page, "Stop")).to_be_visible()
        account.cluster.sql(
            "DELETE FROM page_sessions USING api_keys k WHERE k.id = key_id AND owner = :owner",
            owner=owner,
        )
        page.reload()
        page.get_by_label("API key").fill(account.key)
        button(page, "Sign in").click()
        expect(message).to_have_value("A draft")
        expect(page.locator(".thread .notice")).to_contain_text("stopped before the answer")
    finally:
        released.set()
    say("Now delete it", call("file_manager", action="delete", file_path="old.txt"))
    expect(page.locator(".approval .danger")).to_have_text("Approve")
    expect(page.locator(".approval")).to_contain_text("Delete old.txt (")
    expect(page.locator(".tool:not(.failed)")).to_contain_text(["goes on by itself"])
    expect(page.locator(".tool")).to_have_count(1)
    assert not re.search("UTC|file_manager|purify", page.locator(".thread").inner_text())
    assert violations(page) == []
    page.get_by_role("link", name="Open the job").click()
    expect(page.locator(".facts .status")).to_have_text("Done")
    expect(page.locator(".criteria")).to_contain_text("in no hurry")
