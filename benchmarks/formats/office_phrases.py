"""How many phrases of PDF, Office and mail files are kept and removed, beside other readers.

    python benchmarks/formats/office_phrases.py FOLDER [PEERS_PYTHON]

FOLDER has the files and cases.jsonl, whose rows give `file`, `must_have` and `must_not_have`.
PEERS_PYTHON is a Python with markitdown and liteparse. A file that a tool refuses counts as empty.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import purify

PEER = """
import json, sys
tool, *paths = sys.argv[1:]
if tool == "markitdown":
    import onnxruntime
    onnxruntime.disable_telemetry_events()
    from markitdown import MarkItDown
    read = lambda path, reader=MarkItDown(): reader.convert(path).text_content
else:
    from liteparse import LiteParse
    reader = LiteParse(ocr_enabled=False, quiet=True, output_format="markdown")
    read = lambda path: reader.parse(path).text
for path in paths:
    try:
        print(json.dumps(read(path)))
    except Exception:
        print('""')
"""


def by_purify(path: Path) -> str:
    try:
        return purify.clean(path).text
    except purify.InputError:
        return ""


def by_pdftotext(path: Path) -> str:
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True).stdout
    return purify.clean(text).text


def by_peer(python: str, tool: str, paths: list[Path]) -> list[str]:
    quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([python, "-c", PEER, tool, *paths], stdout=subprocess.PIPE, env=quiet)
    # Markdown's marks would hide phrases that are there.
    marks = str.maketrans("", "", "*\\")
    return [json.loads(line).translate(marks) for line in done.stdout.splitlines()]


def report(tool: str, cases: list[dict], texts: list[str], *, name_misses: bool = False) -> None:
    kept, gone = [], []
    for case, text in zip(cases, texts, strict=True):
        text = " ".join(text.split())
        has = {p: " ".join(p.split()) in text for p in case["must_have"] + case["must_not_have"]}
        kept += [has[phrase] for phrase in case["must_have"]]
        gone += [not has[phrase] for phrase in case["must_not_have"]]
        wrong = [phrase for phrase in has if has[phrase] != (phrase in case["must_have"])]
        if name_misses and wrong:
            print(f"  {case['file']}: {wrong}")
    print(f"{tool:36} kept {sum(kept)} of {len(kept)}, removed {sum(gone)} of {len(gone)}")


def main(folder: str, python: str | None = None) -> None:
    cases = [json.loads(row) for row in Path(folder, "cases.jsonl").read_text().splitlines()]
    cases = [case for case in cases if "or_error" not in case]  # Scans, which need OCR.
    pdfs = [case for case in cases if case["file"].endswith(".pdf")]
    for label, some in (("all", cases), ("PDF", pdfs)):
        paths = [Path(folder, case["file"]) for case in some]
        report(f"{label}: purify", some, list(map(by_purify, paths)), name_misses=some is cases)
        if some is pdfs:
            report("PDF: pdftotext | purify", some, list(map(by_pdftotext, paths)))
        for tool in ("markitdown", "liteparse") if python else ():
            if some is pdfs or tool == "markitdown":  # For the rest, liteparse needs LibreOffice.
                report(f"{label}: {tool}", some, by_peer(python, tool, paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
