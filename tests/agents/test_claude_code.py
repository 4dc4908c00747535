from support.expected import assert_matches_expected


def test_the_sample_reads_as_expected(user):
    user.add_sample("claude-code")
    assert_matches_expected(user, "claude-code")
