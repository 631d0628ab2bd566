"""Heuristics that propose witnesses to the core. A fault here can lose a proof, not forge one."""
