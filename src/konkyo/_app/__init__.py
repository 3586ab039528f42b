"""The marking app: exams in SQLite, and the web pages and API over them."""
