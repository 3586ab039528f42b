"""Each student's own scan, with the marks drawn on it, to hand back."""
