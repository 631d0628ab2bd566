"""Proofs about answers. `search` proposes witnesses, and only `core` may accept one."""
