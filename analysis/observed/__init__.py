"""What a real run showed, and what that adds to the analysis of the sources as they are now."""
