"""Lets `python -m linclf_opt` run the command."""

from .cli import main

main()
