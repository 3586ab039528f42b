"""Results and clean sheets as files."""
