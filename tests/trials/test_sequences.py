from trials import sequences


def test_devices_agree_and_keep_all_but_what_was_erased(tmp_path):
    tokens = sequences.make_template(tmp_path / "template")
    for seed in (*range(20), 310, 721, 6315):  # the last three restore a backup that lacks a redacted turn
        print("seed", seed)
        sequences.run(tmp_path / "template", tokens, seed)
