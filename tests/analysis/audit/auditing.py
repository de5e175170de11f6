"""What the audit's tests share."""

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import STATUS_OF
from naraview.frontends.project import project_from_text

RANKS = list(STATUS_OF.values())


def audits_in(analysis):
    loops = (analysis.audit(routine).loops.values() for routine in analysis.project.routines)
    return [region.audit for region in analysis.regions()] + [a for some in loops for a in some]


def audited(text, name):
    analysis = Analysis(project_from_text(text, name))
    assert not analysis.problems
    return audits_in(analysis)


def gravest(audits):
    return min((audit.status for audit in audits), key=RANKS.index)


def findings_in(audits):
    return list(dict.fromkeys(finding for audit in audits for finding in audit.findings))
