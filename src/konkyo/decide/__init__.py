"""Calibration, the error budget and the guards. Arrays in, no torch."""
