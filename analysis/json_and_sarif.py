"""Reports as JSON and as SARIF 2.1.0."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

from naraview.analysis import sentences
from naraview.analysis.verdict import (
    Audit,
    Dependence,
    Finding,
    LoopReport,
    RegionReport,
    Remedy,
    Verdict,
    Witness,
)
from naraview.frontends.source import Problem

JSON_VERSION = 1
Json = dict[str, Any]

_RULES = {
    "parallel": ("note", "The loop's iterations are independent."),
    "fixable": ("note", "The loop is parallel once the listed remedies are applied."),
    "serial": ("note", "The loop carries a dependence, or its order can be observed."),
    "unknown": ("note", "The loop's parallelism depends on something unseen."),
    "openmp-race": ("error", "A parallel construct makes a data race."),
    "openmp-clause": ("warning", "A directive's clauses change the results."),
    "openmp-stack": ("warning", "A thread's private data may overflow its stack."),
    "openmp-flag": ("warning", "Threads may set an error flag at once."),
    "openmp-cache": ("note", "Threads keep writing one cache line."),
    "unreadable": ("warning", "Some source could not be read."),
}


def as_json(
    reports: Sequence[LoopReport], problems: Sequence[Problem], regions: Sequence[RegionReport] = ()
) -> Json:
    return {
        "version": JSON_VERSION,
        "loops": [_loop(report) for report in reports],
        "regions": [_region(region) for region in regions],
        "problems": [asdict(problem) for problem in problems],
    }


def _loop(report: LoopReport) -> Json:
    plain = ("name", "file", "line", "routine", "index", "depth", "verdict")
    loop = {key: getattr(report, key) for key in plain} | {
        "remedies": [_remedy(remedy) for remedy in report.remedies],
        "dependences": [_dependence(dependence) for dependence in report.dependences],
        "reasons": _reasons(report),
        "suggestions": report.suggestions,
        "assumptions": report.assumptions,
        "work": report.work,
    }
    if seen := report.observed:
        dependences = [dependence._asdict() for dependence in seen.dependences]
        loop["observed"] = asdict(seen) | {"dependences": dependences}
    return loop | ({"audit": _audit(report.audit)} if report.audit else {})


def _region(region: RegionReport) -> Json:
    plain = ("file", "end_line", "routine", "construct")
    return {key: getattr(region, key) for key in plain} | _audit(region.audit)


def _audit(audit: Audit) -> Json:
    return {
        "line": audit.line,
        "model": audit.model,
        "status": audit.status,
        "findings": [_finding(finding) for finding in audit.findings],
        "races": [_dependence(race) for race in audit.races],
    }


def _finding(finding: Finding) -> Json:
    plain = {key: getattr(finding, key) for key in ("kind", "file", "line", "message")}
    return plain | {"patch": finding.patch or None}


def _reasons(report: LoopReport) -> list[Json]:
    return [
        {"file": reason.file or report.file, "line": reason.line, "message": reason.message}
        | ({"fact": reason.fact} if reason.fact else {})
        for reason in report.reasons
    ]


def _remedy(remedy: Remedy) -> Json:
    keys = (each.name for each in fields(remedy) if each.repr)
    return {key: value for key in keys if (value := getattr(remedy, key))}


def _dependence(dependence: Dependence) -> Json:
    witness = dependence.witness
    plain = ("variable", "kind", "source_line", "sink_line", "distance", "vector", "removable")
    places = {"source_at": dependence.source.elsewhere, "sink_at": dependence.sink.elsewhere}
    return (
        {key: getattr(dependence, key) for key in plain}
        | {key: at for key, at in places.items() if at}
        | {"witness": witness and _witness(witness)}
    )


def _witness(witness: Witness) -> Json:
    keys = [key for key in witness.__slots__ if key != "data_tests" or witness.data_tests]
    return {key: getattr(witness, key) for key in keys}


def as_sarif(
    reports: Sequence[LoopReport],
    problems: Sequence[Problem],
    version: str,
    regions: Sequence[RegionReport] = (),
    audited: Sequence[LoopReport] = (),
) -> Json:
    """The findings on the `audited` loops are given even where their verdicts are left out."""
    results = [_result("unreadable", p.message, p.file, p.line) for p in problems]
    for report in reports:
        detail = sentences.summary(report)
        text = f"{report.name} is {report.verdict}" + f": {detail}" * bool(detail)
        shown = report.dependences if report.verdict is Verdict.SERIAL else ()
        results.append(_result(report.verdict, text, report.file, report.line, shown))
        results[-1] |= {"partialFingerprints": {"loop/v1": report.name}}
        results[-1] |= {"properties": {"work": report.work}}
    audits = [(each.file, each.audit) for each in regions]
    audits += [(each.file, each.audit) for each in (*reports, *audited) if each.audit]
    # Each finding stands once, at the directive of a loop rather than at that of its region.
    findings = {finding: (file, audit) for file, audit in audits for finding in audit.findings}
    for finding, (file, audit) in findings.items():
        if (rule := f"openmp-{finding.kind}") in _RULES:
            at = (finding.file, finding.line)
            races = [race for race in audit.races if (race.sink.file, race.sink_line) == at]
            results.append(_result(rule, finding.message, file, audit.line, races))
            results[-1] |= {"properties": {"patch": finding.patch}} if finding.patch else {}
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
                sentences.race_sentence(d)
                if rule.startswith("openmp")
                else f"{sentences.dependence_sentence(d)} {sentences.witness_sentence(d)}"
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
