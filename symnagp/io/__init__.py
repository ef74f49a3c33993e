"""Reading data files into tables, selecting their columns and rows, and writing them as CSV."""
