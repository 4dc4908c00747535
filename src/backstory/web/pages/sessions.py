"""The list of sessions, one session, and one turn."""

from urllib.parse import urlencode

from starlette.responses import Response

from backstory.archive.recaps import recap
from backstory.errors import NotFoundError
from backstory.recall.account import subject_of
from backstory.store import ids
from backstory.store.archive import sessions, steps
from backstory.store.listings.session_pages import SessionFilter
from backstory.web import session_paging, session_summary
from backstory.web.conversation import SHOWN_CHARS, Conversation
from backstory.web.templating import address
from backstory.web.visit import PAGE_SIZE, Paged, Visit, get


def _list(visit: Visit) -> Response:
    wanted = SessionFilter(visit.query("project"), visit.query("agent"), bool(visit.query("all")))
    paged, back, onward = session_paging.requested(visit, wanted, PAGE_SIZE)
    outcomes = {each.number: recap.outcome(visit.store, each) for each in paged.rows}
    return visit.render("sessions.html", sessions=paged, outcomes=outcomes, back=back, onward=onward)


def _session(visit: Visit) -> Response:
    store, agent = visit.store, visit.request.path_params["agent"]
    if not (session := sessions.get(store, agent, visit.id)):
        raise NotFoundError(f"No session has the id {visit.id!r}. It may not have been read yet.")
    conversation = Conversation(store, session)
    # A later reader may find earlier turns, so the page of a turn is worked out each time.
    sought = steps.get(store, visit.query("turn"))
    sought = sought if sought and sought.session == session.number else None
    page = conversation.page_of(sought.position) if sought else min(visit.page, conversation.page_count)
    blocks = conversation.blocks(page)
    handed = {item.id for block in blocks for recall in block.recalls for item in recall.items}
    return visit.render(
        "session.html",
        session=session,
        summary=session_summary.of(store, session),
        most_followed=session_summary.MOST_FOLLOWED,
        parent=sessions.get(store, agent, session.parent) if session.parent else None,
        origin=sessions.get(store, agent, session.forked_from) if session.forked_from else None,
        blocks=Paged(blocks, page, page < conversation.page_count),
        last_page=conversation.page_count,
        subjects={item: subject_of(store, item) for item in handed},
        sought=sought,
        words=visit.request.query_params.getlist("mark"),
        shown_chars=SHOWN_CHARS,
    )


def _turn(visit: Visit) -> Response:
    """Redirects to a turn's place in its session, or shows it alone if asked to or if it was rewound."""
    step = steps.get(visit.store, visit.id) or ids.turn(visit.store, visit.id)
    session = sessions.numbered(visit.store, step.session)
    words = visit.request.query_params.getlist("mark")
    if step.rewound or visit.query("whole"):
        question = steps.question_of(visit.store, step)
        return visit.render("turn.html", step=step, session=session, question=question, words=words)
    query = urlencode({"turn": step.id, "mark": words}, doseq=True)
    return visit.redirect(f"{address(session)}?{query}#{step.id}")


ROUTES = [get("/sessions", _list), get("/sessions/{agent}/{id:path}", _session), get("/turns/{id}", _turn)]
