"""What the user, or a library's specification, says that the source does not show."""
