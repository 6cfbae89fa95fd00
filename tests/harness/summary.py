"""Counts the TAP cases in meson's test logs: summary.py testlog.json ...

Shows why cases were skipped and how they failed, and exits with 1 if one failed or none passed.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

CASE = re.compile(r"(ok|not ok)\b[^#]*(?:# SKIP\b\s*(.*))?")
GOOD_RESULTS = ("OK", "SKIP", "EXPECTEDFAIL")
MOST_LINES = 60


def count_test(test: dict[str, Any], totals: Counter[str], reasons: Counter[str]) -> None:
    """A program that ends badly fails once more, unless one of its cases explains that."""
    counts, details, comments = Counter(), [], []
    for line in (test.get("stdout") or "").splitlines():
        case = CASE.match(line)
        if not case:
            comments.append(line)
            continue
        if case[1] == "not ok":
            counts["failed"] += 1
            details += [line, *comments]
        elif case[2] is not None:
            counts["skipped"] += 1
            reasons[case[2]] += 1
        else:
            counts["passed"] += 1
        comments = []
    if test["result"] not in GOOD_RESULTS and not counts["failed"]:
        counts["failed"] = 1
    if not counts:
        counts["skipped" if test["result"] == "SKIP" else "passed"] = 1
    if counts["failed"]:
        print(f"\n{test['name']}: {test['result']}, exit status {test['returncode']}")
        for lines in (details + comments, (test.get("stderr") or "").splitlines()):
            print("".join(f"  {line}\n" for line in lines[:MOST_LINES]), end="")
    totals.update(counts)


def main(logs: list[str]) -> int:
    totals, reasons = Counter(), Counter()
    for log in logs:
        for line in Path(log).read_text(errors="replace").splitlines():
            count_test(json.loads(line), totals, reasons)
    print()
    for reason, count in reasons.most_common():
        print(f"skipped {count}: {reason}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 0 if totals["passed"] and not totals["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
