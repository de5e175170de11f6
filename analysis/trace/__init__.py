"""Access traces: what a loop nest touches at sample values, worked out from its source alone."""
