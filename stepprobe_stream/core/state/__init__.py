"""Saved state: its format, and writing it safely."""
