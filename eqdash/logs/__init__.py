"""The stored formats: append-only files, their readers, and the answers that they hold."""
