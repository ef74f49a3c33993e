from symnagp import Model
from symnagp.cli.progress import _format_display
from symnagp.optimize.progress import FrontMember, Progress


def test_live_display_respects_max_rows_and_uses_display_names():
    expr = Model.from_expr("2.71828*x", ["x"]).expr
    progress = Progress(0.5, 1234, [FrontMember(size, 1 / size, expr) for size in range(1, 41)])
    status, _header, *rows = _format_display(progress, 2.0, {"x": "speed"}, max_rows=10)
    assert "50% after 2 s and 1,234 evaluations" in status
    assert len(rows) == 10
    assert rows[-1].split() == ["40", "0.025", "2.72*speed"]
