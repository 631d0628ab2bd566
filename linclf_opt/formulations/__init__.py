"""The `Formulation` type, and the ways to print one, read one from LaTeX and dualize one."""
