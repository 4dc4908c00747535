"""Reading the JSON of a search."""


def ids(result):
    return [session["id"] for session in result["sessions"]]
