from naraview.cli.terminal import show


def doctor() -> int:
    """Say what this machine can render, and what to install for the rest."""
    from naraview.engine.health import examine

    findings = examine()
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        mark = "ok" if finding.works else "MISSING" if finding.essential else "no"
        show(f"{mark:8}{finding.subject:{width}}  {finding.detail}")
    return int(any(finding.essential and not finding.works for finding in findings))
