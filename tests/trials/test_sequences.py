from trials import sequences


def test_devices_agree_and_keep_all_but_what_was_erased(tmp_path):
    tokens = sequences.make_template(tmp_path / "template")
    for seed in (*range(20), 6315):  # the last forks a redacted turn that a restored backup lacks
        print("seed", seed)
        sequences.run(tmp_path / "template", tokens, seed)
