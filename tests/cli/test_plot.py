def test_plot_matches_renamed_target_and_writes_png_next_to_model(run_cli, saved_model, tmp_path):
    saved_model.rename({"y": "wear"}).save("model.json")
    assert "Took 'y' to be the measured 'wear'" in run_cli("plot", "model.json", "table.csv").stderr
    assert (tmp_path / "model.png").read_bytes().startswith(b"\x89PNG")
