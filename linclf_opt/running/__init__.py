"""Check users' files: derivations, notes and submissions, each in a process that can be ended."""
