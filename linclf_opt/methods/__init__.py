"""The methods, one folder each.

In a folder, `formulations.py` states the problems as a textbook would, and is the place to start.
`task.py` prepares the data and bounds the optimum, and any other file is a tuned algorithm.
"""
