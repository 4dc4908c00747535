from support.mcp_client import mcp_tools


def test_an_unknown_argument_is_refused_and_no_reply_hides_text(user, shop):
    with mcp_tools(user, shop) as tools:
        refusal = tools.fails("remember", text="Clay comes in spring", everywere=True)
        assert "no argument 'everywere'; the nearest is 'everywhere'" in refusal
        assert "the nearest is 'all_projects'" in tools.fails("search", query="clay", allProjects=True)
        assert not user.json("entries", cwd=shop)["entries"]
        user.run("remember", "Glazes are mi\u200bxed\U000e0041 on Mondays", cwd=shop)
        assert "Glazes are mixed on Mondays" in tools.call("search", query="glazes", wait_for_previous=True)
        assert "Glazes are mixed on" in tools.fails("remember", text="On Mondays glazes are mi\u200bxed")
