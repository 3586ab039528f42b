"""Scanned answer sheets: pages are placed on their blank, cut into boxes, read, and gathered into papers."""
