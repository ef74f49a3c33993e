"""The largest table that symnagp accepts."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000  # 3.2 GB of float64
MAX_BYTES = 4_000_000_000  # of a file, after decompression
MAX_CATEGORIES = 30  # distinct labels up to which a text column becomes indicators by default


def check_shape(row_count: int, column_count: int) -> None:
    limits = [
        (column_count, MAX_COLUMNS, "columns"),
        (row_count, MAX_ROWS, "rows"),
        (row_count * column_count, MAX_CELLS, "cells"),
    ]
    for count, limit, unit in limits:
        if count > limit:
            raise ValueError(f"The table has more than {limit:,} {unit}, which is symnagp's limit. Use a subset.")
