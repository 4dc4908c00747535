"""The pages that list recalls, show one, and mark an item as not relevant."""

from collections.abc import Sequence
from functools import partial

from starlette.responses import Response

from backstory.memory.feedback import can_mark, mark
from backstory.model import Recall
from backstory.recall.account import accounts
from backstory.store import ids
from backstory.store.listings import handovers
from backstory.store.memory import feedback
from backstory.web.templating import address
from backstory.web.visit import Visit, get, post

_PAGE_SIZE = 20


def _render(visit: Visit, template: str, recalls: Sequence[Recall], **values: object) -> Response:
    return visit.render(
        template,
        200,
        accounts=accounts(visit.store, recalls),
        markable={
            (recall.id, item.id) for recall in recalls for item in recall.items if can_mark(recall, item)
        },
        dismissed=feedback.dismissed(visit.store, [recall.id for recall in recalls]),
        **values,
    )


def _list(visit: Visit) -> Response:
    project, agent, kind, quiet = map(visit.query, ("project", "agent", "kind", "quiet"))
    wanted = handovers.RecallFilter(project, agent, kind, quiet, quiet_too=bool(visit.query("all")))
    found = visit.paged(partial(handovers.filtered, visit.store, wanted), _PAGE_SIZE)
    return _render(visit, "recalls.html", found.rows, paged=found)


def _recall(visit: Visit) -> Response:
    return _render(visit, "recall.html", [ids.recall(visit.store, visit.id)])


def _mark(visit: Visit) -> Response:
    undo = bool(visit.form.get("undo"))
    recall, _ = mark(visit.store, visit.id, visit.form.get("item", ""), undo=undo)
    like = {"brief": "starts", "prompt": "prompts"}.get(recall.kind, "calls")
    return visit.redirect(
        address(recall), "It can come up again." if undo else f"It will stay away from {like} like that one."
    )


ROUTES = [get("/recalls", _list), get("/recalls/{id}", _recall), post("/recalls/{id}/feedback", _mark)]
