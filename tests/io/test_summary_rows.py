import numpy as np
import pandas as pd
import pytest

DATA = pd.DataFrame(np.random.default_rng(0).uniform(1, 10, (12, 2)).round(1), columns=["a", "b"])
DATA["y"] = (DATA["a"] * DATA["b"]).round(2)
LABELLED = DATA.rename(index="S{}".format).to_csv(index_label="sample")
UNLABELLED = DATA.to_csv(index=False)


def format_statistic(name, label=None):
    cells = [f"{value:.2f}" for value in DATA.agg(name)]
    return ",".join(cells if label is None else [label, *cells]) + "\n"


TABLES_WITH_SUMMARY = {
    "sum_without_label": LABELLED + "\n" + format_statistic("sum", ""),
    "sum_in_numeric_table": UNLABELLED + format_statistic("sum"),
    "mean_in_numeric_table": UNLABELLED + format_statistic("mean"),
    "foreign_label": LABELLED + format_statistic("sum", "合計"),
    "mean_and_sd": LABELLED + format_statistic("mean", "Mittelwert") + format_statistic("std", "Stabw"),
    "range_first": LABELLED + "".join(format_statistic(name, name) for name in ["min", "max", "median", "mean"]),
    "unknown_statistic_last": LABELLED + format_statistic("mean", "Moyenne") + "CV,51,48,77\n",
    "one_total": LABELLED + f",,,{DATA['y'].sum():.2f}\n",
    "label_in_numeric_column": UNLABELLED + f"Gesamt,{DATA['b'].sum():.1f},{DATA['y'].sum():.1f}\n",
    "note_below": LABELLED + format_statistic("sum", "Summe") + "Source: rig 2\n",
    "decimal_commas": (LABELLED + format_statistic("mean", "Ø")).replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("verbatim", [False, True])
@pytest.mark.parametrize("variant", TABLES_WITH_SUMMARY)
def test_summary_rows_are_skipped_and_reported(read_content, variant, verbatim):
    table = read_content(TABLES_WITH_SUMMARY[variant], verbatim)
    assert table.read_numbers("y").tolist() == DATA["y"].tolist()
    assert any("totals or other statistics" in note for note in table.notes)


def test_total_of_collinear_columns_is_skipped(read_content):
    table = read_content("x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(1, 11)) + "55,120\n")
    assert table.read_numbers("x").tolist() == list(range(1, 11))


TABLES_WITHOUT_SUMMARY = {
    "one_two_three": "x,y\n1,2\n2,4\n3,6\n",
    "sampling_times": "t,y\n0,0\n5,6.17\n10,12.34\n15,18.51\n30,37.02\n60,74.04\n",
    "doubling": "x,y\n1,3\n1,3\n2,6\n4,12\n8,24\n16,48\n",
    "centre_point": "type,T,p,y\n"
    + "corner,150.5,1.25,11.37\ncorner,170.5,1.25,15.91\ncorner,150.5,2.75,13.11\ncorner,170.5,2.75,17.65\n"
    + "centre,160.5,2,14.51\n",
    "centre_point_after_empty_row": "a,b,y\n-1,-1,3.1\n1,-1,5.2\n-1,1,4.4\n1,1,9.7\n\n0,0,5.6\n",
    "constant_columns": "a,b,y\n" + "1.234,5.678,9.1011\n" * 6,
    "replicate_of_largest_row": "run,x,y\nR1,1.13,2.71\nR2,2.57,3.94\nR3,3.31,9.26\nR4,4.79,11.83\nagain,4.79,11.83\n",
    "label_named_like_statistic": "state,x,y\nNY,1.5,2.25\nCA,2.5,7.5\nTX,4,1.75\nSD,3.5,6.25\n",
    "missing_cell": UNLABELLED + f"{DATA['a'].max()},,3.21\n",
}


@pytest.mark.parametrize("variant", TABLES_WITHOUT_SUMMARY)
def test_data_row_that_equals_statistic_is_kept(read_content, variant):
    content = TABLES_WITHOUT_SUMMARY[variant]
    assert len(read_content(content).frame) == len(content.split()) - 1


def test_random_integer_tables_keep_last_row(read_content):
    rng = np.random.default_rng(0)
    for row_count in rng.integers(4, 12, 60):
        frame = pd.DataFrame(rng.integers(0, 6, (row_count, 2)), columns=["x", "y"])
        assert len(read_content(frame.to_csv(index=False)).frame) == row_count
