"""Shows in a terminal what a check found."""

from typing import Any

from purify.cli.terminal.progress import printable
from purify.cli.terminal.summary import counted, describe_usage
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Usage
from purify.pipelines.stats.stats import shortened
from purify.pipelines.teaching.checking.report import MEANINGS

_WORST, _LINE_CHARACTERS = 5, 88


def describe_check(found: dict[str, Any]) -> str:
    sample = f"{counted(found['documents'], 'document')} from {counted(found['files'], 'file')}"
    lines = [f"Agreement with {found['model']} on {sample}, with 95% intervals"]
    for name, meaning in MEANINGS.items():
        share = found[name]
        interval = f"({share['low']:.1%} to {share['high']:.1%})"
        label = name.replace("_", " ")
        lines.append(f"  {label:15}{share['estimate']:6.1%} {interval:17} {meaning}")
    lines += [found["caveat"], *found["notes"]]
    if found["worst"]:
        lines += ["", "Worst documents"]
    for each in found["worst"][:_WORST]:
        amounts = f"{each['lost_words']:,} lost and {each['left_words']:,} left"
        place = Document("", each["name"], each["row"]).place
        lines.append(f"  {place}: {amounts}, of {counted(each['words'], 'word')}")
        for kind in ("lost", "left"):
            lines += (f"    {kind}: {shortened(line, _LINE_CHARACTERS)}" for line in each[kind][:1])
    if found["failed"]:
        lines += ["", f"Left out of the figures: {found['failed']:,}"]
        lines += (f"  {failure}" for failure in found["failures"])
    lines += ["", "What to try next", *(f"  {advice}" for advice in found["advice"])]
    lines += ["", f"Cost: {describe_usage(Usage(**found['cost']))}"]
    return "\n".join(map(printable, lines))
