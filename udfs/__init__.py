"""Hive's functions: each with its signature, its Spark form and its one-line doc."""
