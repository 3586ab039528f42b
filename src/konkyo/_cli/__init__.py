"""The command line. Thin: heavy imports wait inside the commands."""
