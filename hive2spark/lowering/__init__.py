"""Statements to plans."""
