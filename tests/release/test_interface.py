import re
import subprocess
import sys

from tests.release import surface


def test_the_snapshot_of_the_public_names_is_current():
    pinned, found = set(surface.PINNED.read_text().splitlines()), set(surface.interface())
    assert sorted(pinned - found) == [], (
        "programs rely on these: give the upgrade step in CHANGELOG.md, and run scripts/reference"
    )
    assert sorted(found - pinned) == [], "if these are meant to be public, run scripts/reference"


def test_the_reference_page_is_current():
    assert surface.REFERENCE.read_text() == surface.reference(), "run scripts/reference"


def test_the_docs_name_only_flags_and_settings_that_exist():
    pinned = surface.PINNED.read_text()
    for page in [*surface.ROOT.glob("README*.md"), *surface.ROOT.glob("docs/*.md")]:
        text = page.read_text()
        for variable in re.findall(r"PURIFY_[A-Z_]*[A-Z]\b", text):
            assert f"${variable}\n" in pinned, f"{page.name}: {variable}"
        for command, rest in re.findall(
            r"(?:^|`|\$ )purify ([a-z]+)([^`\n|#]*)", text, re.MULTILINE
        ):
            assert re.search(rf"^purify {command}\b", pinned, re.MULTILINE), (
                f"{page.name}: {command}"
            )
            for flag in re.findall(r" (--[a-z-]+)", rest):
                known = re.search(rf"^purify {command}( \w+)? {flag}$", pinned, re.MULTILINE)
                assert known or flag == "--help", f"{page.name}: purify {command} {flag}"


def test_the_docs_link_only_to_files_and_headings_that_exist():
    for page in [*surface.ROOT.glob("*.md"), *surface.ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name}: {name}#{anchor}"


def test_cleaning_a_text_loads_no_server_and_no_llm_client():
    program = "import sys, purify; purify.clean('Home\\nA story.\\n'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    heavy = {"celery", "sqlalchemy", "fastapi", "redis", "openai", "pyarrow", "httpx"}
    assert "numpy" in loaded.decode().split()
    assert not heavy & set(loaded.decode().split())
