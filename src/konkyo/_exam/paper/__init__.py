"""An exam on paper: its blank and boxes, its pile of scans, and whose each paper is."""
