"""Judges of answers. Each works by arithmetic on the data, and believes no solver."""
