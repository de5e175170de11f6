"""The transformations. Each checks a `TargetLoop`, then refuses or returns a `Change`."""
