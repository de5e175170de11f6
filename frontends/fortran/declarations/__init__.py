"""Program units and their specification parts, to scopes."""
