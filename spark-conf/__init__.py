"""Spark settings that ship with the package."""
