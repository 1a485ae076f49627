"""How many of Purify's modules one record of JSON Lines crosses, and how deep the stack gets.

python -m benchmarks.way
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import purify

PAGE = Path(__file__).parents[1] / "examples/pages.jsonl"


def main():
    modules, deepest = set(), (0, 0)

    def trace(frame, event, _):
        nonlocal deepest
        if event == "call" and frame.f_globals.get("__name__", "").startswith("purify."):
            modules.add(frame.f_globals["__name__"])
            names = []
            while frame and frame.f_code is not main.__code__:
                names.append(frame.f_globals.get("__name__", ""))
                frame = frame.f_back
            deepest = max(deepest, (len(names), sum(name.startswith("purify.") for name in names)))

    with TemporaryDirectory() as folder:
        source = Path(folder, "in.jsonl")
        source.write_bytes(PAGE.read_bytes().splitlines(keepends=True)[0])
        purify.clean_file(source, Path(folder, "warm.jsonl"))  # So that imports are not counted.
        sys.setprofile(trace)
        purify.clean_file(source, Path(folder, "out.jsonl"))
        sys.setprofile(None)
    print(f"{len(modules)} modules; {deepest[0]} frames deep, of which {deepest[1]} are Purify's")
    if "--list" in sys.argv:
        print(*sorted(modules), sep="\n")


if __name__ == "__main__":
    main()
