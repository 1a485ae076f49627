"""The evidence that a PDF, Office or mail file's layout holds against its lines."""

from collections import Counter
from collections.abc import Sequence

from purify.pipelines.core.document import Document, Survey
from purify.pipelines.core.file_layout import FileLayout
from purify.pipelines.judges.builtin.layout.mail import find_mail_footers
from purify.pipelines.judges.builtin.layout.margins import find_in_margins
from purify.pipelines.judges.builtin.layout.watermarks import find_watermarks

_OF_ROLES = {"header": "running header", "footer": "running footer"}


def with_layout(document: Document, survey: Survey) -> Survey:
    """`survey` is what the text alone says."""
    if not (layout := document.layout):
        return survey
    reasons, doubtful = dict(survey.reasons), set(survey.doubtful)
    if layout.page_starts or layout.boxes or layout.messages or layout.roles:
        # Where the file says what its margins hold, a guess from the wording could only do harm.
        reasons = {n: why for n, why in reasons.items() if why == "recurring notice"}
        doubtful.clear()
    found, unproven = layout_evidence(document.lines, layout)
    reasons |= found
    doubtful.update(unproven)
    return Survey("document", dict(sorted(reasons.items())), tuple(sorted(doubtful - set(reasons))))


def layout_evidence(lines: Sequence[str], layout: FileLayout) -> tuple[dict[int, str], list[int]]:
    """The lines that it proves to be junk, with their reasons, and those that it casts doubt on."""
    reasons = find_watermarks(lines, layout.boxes)
    rest = {number: box for number, box in layout.boxes.items() if number not in reasons}
    found, unproven = find_in_margins(lines, rest)
    reasons |= found
    for first, last in layout.messages:
        reasons |= find_mail_footers(lines, first, last)
    copies = Counter(lines[number - 1] for number in layout.roles)
    for number, role in layout.roles.items():
        # People also use a slide's footer for that slide's source or footnote.
        if role == "footer" and len(layout.page_starts) > 1 and copies[lines[number - 1]] == 1:
            unproven.append(number)
        else:
            reasons[number] = _OF_ROLES.get(role, role)
    return reasons, unproven
