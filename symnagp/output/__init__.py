"""Output files: `atomic` writes them, and `kinds` decides which paths they may have. Both import nothing heavy."""
