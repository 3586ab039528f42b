"""Bytes to rows and records, and back."""
