"""Who wrote each answer. Everything that joins a student's questions, or names a student, asks here."""
