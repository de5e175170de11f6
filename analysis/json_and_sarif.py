"""Reports as JSON and as SARIF 2.1.0."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from naraview.analysis import sentences
from naraview.analysis.verdict import Dependence, LoopReport, Reason, Remedy, Verdict, Witness
from naraview.frontends.source import Problem

JSON_VERSION = 1
Json = dict[str, Any]

_RULES = {
    "parallel": ("note", "The loop's iterations are independent."),
    "fixable": ("note", "The loop is parallel once the listed remedies are applied."),
    "serial": ("note", "The loop carries a dependence, or its order can be observed."),
    "unknown": ("note", "The loop's parallelism depends on something unseen."),
    "openmp-race": ("error", "An OpenMP directive makes a data race."),
    "openmp-clause": ("warning", "An OpenMP directive lacks a clause, and changes results."),
    "unreadable": ("warning", "Some source could not be read."),
}


def as_json(reports: Sequence[LoopReport], problems: Sequence[Problem]) -> Json:
    return {
        "version": JSON_VERSION,
        "loops": [_loop(report) for report in reports],
        "problems": [asdict(problem) for problem in problems],
    }


def _loop(report: LoopReport) -> Json:
    plain = ("name", "file", "line", "routine", "index", "depth", "verdict")
    loop = {key: getattr(report, key) for key in plain} | {
        "remedies": [_remedy(remedy) for remedy in report.remedies],
        "dependences": [_dependence(dependence) for dependence in report.dependences],
        "reasons": _reasons(report.reasons),
        "suggestions": report.suggestions,
        "assumptions": report.assumptions,
        "work": report.work,
    }
    if audit := report.audit:
        loop["audit"] = {
            "line": audit.line,
            "status": audit.status,
            "findings": _reasons(audit.findings),
            "races": [_dependence(race) for race in audit.races],
        }
    return loop


def _reasons(reasons: Sequence[Reason]) -> list[Json]:
    return [{"line": reason.line, "message": reason.message} for reason in reasons]


def _remedy(remedy: Remedy) -> Json:
    return {key: value for key in remedy.__slots__ if (value := getattr(remedy, key))}


def _dependence(dependence: Dependence) -> Json:
    witness = dependence.witness
    plain = ("variable", "kind", "source_line", "sink_line", "distance", "removable")
    return {key: getattr(dependence, key) for key in plain} | {
        "witness": witness and _witness(witness)
    }


def _witness(witness: Witness) -> Json:
    keys = [key for key in witness.__slots__ if key != "data_tests" or witness.data_tests]
    return {key: getattr(witness, key) for key in keys}


def as_sarif(reports: Sequence[LoopReport], problems: Sequence[Problem], version: str) -> Json:
    results = [_result("unreadable", p.message, p.file, p.line) for p in problems]
    for report in reports:
        detail = sentences.summary(report)
        text = f"{report.name} is {report.verdict}" + f": {detail}" * bool(detail)
        shown = report.dependences if report.verdict is Verdict.SERIAL else ()
        results.append(_result(report.verdict, text, report.file, report.line, shown))
        results[-1] |= {"partialFingerprints": {"loop/v1": report.name}}
        results[-1] |= {"properties": {"work": report.work}}
        if (audit := report.audit) and audit.status in ("race", "clause"):
            text = "; ".join(finding.message for finding in audit.findings)
            results.append(
                _result(f"openmp-{audit.status}", text, report.file, audit.line, audit.races)
            )
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in _RULES.items()
    ]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "NaraView", "version": version, "rules": rules}},
                "results": results,
            }
        ],
    }


def _result(
    rule: str, text: str, file: str, line: int, dependences: Sequence[Dependence] = ()
) -> Json:
    related = [
        _location(d.sink.file, d.sink.line)
        | {
            "id": place,
            "message": _message(
                f"{sentences.dependence_sentence(d)} {sentences.witness_sentence(d)}"
            ),
        }
        for place, d in enumerate(dependences)
        if not d.removable
    ]
    return {
        "ruleId": rule,
        "level": _RULES[rule][0],
        "message": _message(text),
        "locations": [_location(file, line)],
        "relatedLocations": related,
    }


def _message(text: str) -> Json:
    """Brackets would start a link, and braces a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": text.strip().translate(str.maketrans(escapes))}


def _location(file: str, line: int) -> Json:
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else quote(file, errors="surrogateescape")
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}} | region}
