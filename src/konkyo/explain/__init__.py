"""Feature maps of a network, and the spans that they point to."""
