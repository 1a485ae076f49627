"""What a tab does when its session has ended, or has become another owner's."""

import re

from playwright.sync_api import expect

from tests.web.steps import STORY, button, choose


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    button(page, "Sign in").click()


def test_a_tab_never_acts_as_another_owner_than_it_shows(page, account):
    key = account.cluster.new_key()
    owner = account.cluster.caller(key).owner
    other = page.context.new_page()
    other.goto("/signin")
    sign_in(other, account.key)
    expect(other.locator("h1")).to_have_text("Jobs")
    choose(page, "a.txt", STORY)
    button(page, "Purify").click()
    expect(page.locator("h1")).to_have_text("a.txt")

    other.goto("/signin")
    sign_in(other, key)
    # The job's page polls, so it may hear from the server before it hears from the other tab.
    told = re.compile(f"Another tab has signed in as {re.escape(owner)}|Your session has ended")
    expect(page.locator(".refusal")).to_have_text(told)
    expect(page.locator("#owner")).to_have_text("")
    button(page, f"Continue as {owner}").click()
    expect(page.locator(".empty")).to_contain_text("No jobs yet")
    expect(page.locator("#owner")).to_have_text(owner)

    page.route("**/ui/session", lambda route: route.abort(), times=1)
    button(page, "Sign out").click()
    expect(page.locator("#toast")).to_contain_text("You are still signed in")
    button(page, "Sign out").click()
    expect(other.locator(".refusal")).to_have_text("Another tab has signed out.")


def test_an_ended_session_leads_to_signing_in(page, account):
    batch = account.post("/api/batches", json={})["batch_id"]
    account.clean("a.txt", STORY, batch_id=batch)
    key_id = account.cluster.caller(account.key).key_id

    def press_too_late(name):
        button(page, name).wait_for()
        account.cluster.sql("DELETE FROM page_sessions WHERE key_id = :id", id=key_id)
        button(page, name).click()
        expect(page.locator("#refusal")).to_contain_text("Your session has ended")
        sign_in(page, account.key)
        button(page, name).wait_for()

    choose(page, "b.txt", STORY)
    press_too_late("Purify")
    page.goto(f"/batches/{batch}")
    press_too_late("Download all")
