"""The evidence that a PDF, Office or mail file's layout holds against its lines."""

from purify.pipelines.core.document import Document, Survey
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
    if layout.boxes:
        reasons |= find_watermarks(document.lines, layout.boxes)
        rest = {number: box for number, box in layout.boxes.items() if number not in reasons}
        found, unproven = find_in_margins(document.lines, rest)
        reasons |= found
        doubtful.update(unproven)
    for first, last in layout.messages:
        reasons |= find_mail_footers(document.lines, first, last)
    reasons |= {number: _OF_ROLES.get(role, role) for number, role in layout.roles.items()}
    return Survey("document", dict(sorted(reasons.items())), tuple(sorted(doubtful - set(reasons))))
