"""What Word and PowerPoint share: formulas, charts, diagrams and alternative content."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from purify.pipelines.core.structure import Span
from purify.pipelines.office.draft import RAISED, Draft, Lists
from purify.pipelines.office.package import Package, Relation, whole_number

_MATH_PARTS = {"sub": "_{%s}", "sup": "^{%s}", "num": "{%s}", "den": "{%s}", "lim": "_{%s}"}


def one_alternative(element: Element) -> Iterable[Element]:
    """The children of an `AlternateContent`, which says the same thing in several ways."""
    return max(element, key=lambda way: any(t.text for t in way.iter("t")), default=())


def exponent_sign(raised: str) -> list[Span]:
    """A mark to put before raised digits, so that 10³ is not read as 103."""
    return [RAISED] if raised.lstrip("-−")[:1].isdigit() else []


def formula(element: Element) -> str:
    """Office's mathematics, in TeX's notation as far as the meaning depends on it."""
    tag = element.tag
    if tag == "t":
        return element.text or ""
    if tag.endswith("Pr") or tag == "del":
        return ""
    parts = [formula(child) for child in element if not child.tag.endswith("Pr")]

    def sign(path: str, default: str) -> str:
        found = element.find(path)
        return default if found is None else found.get("val", default)

    match tag:
        case "f":
            return "\\frac" + "".join(parts)
        case "rad" if parts:
            degree = "".join(parts[:-1])
            return "\\sqrt" + (degree and f"[{degree}]") + f"{{{parts[-1]}}}"
        case "d":
            inside = sign("dPr/sepChr", "|").join(parts)
            return sign("dPr/begChr", "(") + inside + sign("dPr/endChr", ")")
        case "nary":
            return sign("naryPr/chr", "∫") + "".join(parts)
        case "mr" | "func":
            return " ".join(parts)
        case "m" | "eqArr":
            return "; ".join(parts)
    text = "".join(parts)
    return text and _MATH_PARTS.get(tag, "%s") % text


def add_graphic(
    draft: Draft, package: Package, relations: dict[str, Relation], reference: Element
) -> None:
    """The words of a diagram or a chart, which lie in a part of their own, and a chart's data."""
    relation = relations.get(reference.get("r:dm") or reference.get("r:id", ""))
    if not relation or relation.target not in package:
        return
    root, lists = package.xml(relation.target), Lists(draft)
    for paragraph in root.iter("p"):
        spans = [Span(text.text or "") for text in paragraph.iter("t")]
        if reference.tag == "chart":
            draft.add_spans(spans)
        else:
            lists.add_item(spans, 0, None)
    if series := list(root.iter("ser")):
        labels = _points(series[0], "cat", "xVal")
        columns = [labels, *(_points(each, "val", "yVal") for each in series)]
        rows = [["", *(each.findtext("tx//v", "") for each in series)]]
        rows += [[each.get(n, "") for each in columns] for n in sorted(set().union(*columns))]
        draft.add_table([[Span(cell)] for cell in row] for row in rows)


def _points(series: Element, *tags: str) -> dict[int, str]:
    found: dict[int, str] = {}
    for point in (point for tag in tags for point in series.iterfind(f"{tag}//pt")):
        index = whole_number(point.get("idx"))
        found[index] = f"{point.findtext('v', '')} {found.get(index, '')}".strip()
    return found
