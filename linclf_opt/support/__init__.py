"""Plumbing that knows no mathematics: time limits, processes, and calls to users' functions."""
