"""What people are asked to rate, and in which order."""
