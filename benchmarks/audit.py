"""The audit on all of DataRaceBench's C and Fortran files, against its authors' labels.

    python -m benchmarks.audit PATH/TO/dataracebench [PART-OF-A-NAME]...
    python -m benchmarks.audit --application PATH... [-DNAME=VALUE]...

Each file is read as a program by itself. Its status is the gravest of its regions and loops.
The second form counts one application's constructs by status, and lists its alarms.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import STATUS_OF, Audit
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project

STATUSES = [*dict.fromkeys(STATUS_OF.values()), "no audit"]
ALARMS = ("race", "clause")


def audits_of(path: Path) -> list[Audit]:
    folders = (str(path.parent), str(path.parent / "polybench"), str(path.parent / "utilities"))
    return audits_in(Analysis(load_project([path], ReadOptions(include_dirs=folders))))


def audits_in(analysis: Analysis) -> list[Audit]:
    found = [analysis.audit(routine) for routine in analysis.project.routines]
    return [
        audit
        for each in found
        for audit in {
            a.line: a for a in (*each.loops.values(), *(r.audit for r in each.regions))
        }.values()
    ]


def application(*words: str) -> None:
    defines = tuple(word[2:] for word in words if word.startswith("-D"))
    paths = [word for word in words if not word.startswith("-D")]
    audits = audits_in(Analysis(load_project(paths, ReadOptions(defines=defines))))
    alarms = {f: None for audit in audits for f in audit.findings if f.kind in ALARMS}
    for finding in alarms:
        print(f"{finding.file}:{finding.line}: {finding.message}")
    print(dict(Counter(audit.status for audit in audits)), len(alarms), "alarms")


def main(folder: str, *parts: str) -> None:
    paths = sorted(Path(folder).glob("micro-benchmarks*/DRB*"))
    counts: Counter[tuple[str, str, str]] = Counter()
    start = time.process_time()
    for path in paths:
        if path.suffix == ".cpp" or (parts and not any(part in path.name for part in parts)):
            continue
        audits = audits_of(path)
        status = min((audit.status for audit in audits), key=STATUSES.index, default="no audit")
        label = "racy" if path.stem.endswith("-yes") else "sound"
        counts[label, "C" if path.suffix == ".c" else "Fortran", status] += 1
        if parts or (status not in ALARMS if label == "racy" else status != "safe"):
            findings = (f for audit in audits if audit.status == status for f in audit.findings)
            print(path.name, status, *(f"{f.line}: {f.message}" for f in list(findings)[:1]))
    print(f"\n| Label | Language | {' | '.join(STATUSES)} |")
    for label in ("racy", "sound"):
        for language in ("C", "Fortran"):
            row = (str(counts[label, language, status]) for status in STATUSES)
            print(f"| {label} | {language} | {' | '.join(row)} |")
    for label in ("racy", "sound"):
        own = [(status, n) for (each, _, status), n in counts.items() if each == label]
        alarms, total = sum(n for status, n in own if status in ALARMS), sum(n for _, n in own)
        print(f"{label}: {alarms} of {total} raise an alarm ({alarms / max(total, 1):.1%})")
    print(f"{time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    application(*sys.argv[2:]) if sys.argv[1] == "--application" else main(*sys.argv[1:])
