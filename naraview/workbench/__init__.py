"""The desktop program: a thin shell of Qt over the document model."""
