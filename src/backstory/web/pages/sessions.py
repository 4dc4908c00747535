"""The list of sessions, one session, and one turn."""

from functools import partial

from starlette.responses import Response

from backstory.app.search import resume_command
from backstory.app.views import recaps as recap_views
from backstory.archive.recaps import recap
from backstory.errors import NotFoundError
from backstory.recall.account import subject_of
from backstory.store import ids
from backstory.store.archive import sessions, steps
from backstory.web.conversation import SHOWN_CHARS, Conversation
from backstory.web.templating import address
from backstory.web.visit import Paged, Visit, get


def _list(visit: Visit) -> Response:
    fetch = partial(
        sessions.listed,
        visit.store,
        visit.query("project") or None,
        agent=visit.query("agent") or None,
        every_kind=bool(visit.query("all")),
    )
    paged = visit.paged(fetch)
    outcomes = {each.number: recap.outcome(visit.store, each) for each in paged.rows}
    return visit.render("sessions.html", sessions=paged, outcomes=outcomes)


def _session(visit: Visit) -> Response:
    store, agent = visit.store, visit.request.path_params["agent"]
    if not (session := sessions.get(store, agent, visit.id)):
        raise NotFoundError(f"No session has the id {visit.id!r}. It may not have been read yet.")
    found = recap.of(store, session)
    conversation = Conversation(store, session)
    page = min(visit.page, conversation.page_count)
    blocks = conversation.blocks(page)
    handed = {item.id for block in blocks for recall in block.recalls for item in recall.items}
    return visit.render(
        "session.html",
        session=session,
        quotations=recap_views.quotations(found),
        work={"branch": found.branch if found.branch != session.branch else None} | recap_views.work(found),
        parent=sessions.get(store, agent, session.parent) if session.parent else None,
        origin=sessions.get(store, agent, session.forked_from) if session.forked_from else None,
        blocks=Paged(blocks, page, page < conversation.page_count),
        last_page=conversation.page_count,
        subjects={item: subject_of(store, item) for item in handed},
        resume=resume_command(session),
        shown_chars=SHOWN_CHARS,
    )


def _turn(visit: Visit) -> Response:
    """Redirects to a turn's place in its session, or shows it alone if asked to or if it was rewound."""
    found = [step for step in steps.starting_with(visit.store, visit.id, 1) if step.id == visit.id]
    step = found[0] if found else ids.turn(visit.store, visit.id)
    session = sessions.numbered(visit.store, step.session)
    if step.rewound or visit.query("whole"):
        return visit.render(
            "turn.html", step=step, session=session, question=steps.question_of(visit.store, step)
        )
    page = Conversation(visit.store, session).page_of(step.position)
    return visit.redirect(f"{address(session)}?page={page}#{step.id}")


ROUTES = [get("/sessions", _list), get("/sessions/{agent}/{id:path}", _session), get("/turns/{id}", _turn)]
