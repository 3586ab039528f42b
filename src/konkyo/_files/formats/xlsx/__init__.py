"""Workbooks, read and edited as streams."""
