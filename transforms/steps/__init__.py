"""The transformations. Each checks a `Subject`, then refuses or returns a `Change`."""
