"""Expands the API table into headers, compiler tables and documentation."""
