"""Try claims on many instances, and shrink the ones on which they fail."""
