"""The rules of marking that the app, the spreadsheet route and the reports share. No I/O."""
