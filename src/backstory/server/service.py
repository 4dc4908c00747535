"""The hub's side of an exchange."""

import hmac

import msgspec

from backstory.errors import InvalidInputError
from backstory.replication.protocol import (
    ALWAYS,
    ExchangeReply,
    ExchangeRequest,
    ForbiddenError,
    Witness,
    decode_changes,
    encode_changes,
)
from backstory.server import change_log, tokens
from backstory.server.log_database import Database
from backstory.server.tokens import Token
from backstory.store.sync import faults
from backstory.store.sync.changes import Change, for_first_release

# The hub's own index, which writes for relays and for agents that call over MCP.
OWNER = Token(tokens.HUB, False, None, 0, None, None)

# Replicas go on from the latest clock they have seen, so one near the largest number would stop them all.
_LAST_WALL_CLOCK = 1 << 59
_CLOCK_LEAP = 1 << 30


def identify(database: Database, token: Token, device: str, *, relay: bool) -> None:
    """Refuses a device that the token is not for.

    A token serves one store. Relays come and go, so any number may share one that no store has.
    """
    shared = relay or token is OWNER
    if token.device not in (None, device):
        raise ForbiddenError(
            f"That token is in use by another machine, as {token.name!r}. "
            "Make one for this machine with `backstory hub token NAME` on the hub."
        )
    if token.device or (shared and tokens.name_of(database, device) == token.name):
        return
    if not tokens.claim(database, token.name, device, bind=not shared):
        known = tokens.name_of(database, device)
        raise ForbiddenError(
            f"The hub knows this machine as {known!r}, but the token is for {token.name!r}. "
            f"Make a new one with `backstory hub token {known}`."
            if known
            else "That token is in use by another machine."
        )


def require_writing(token: Token) -> None:
    if token.read_only:
        raise ForbiddenError(f"The token of {token.name!r} is read-only.")


def exchange(
    database: Database, token: Token, request: ExchangeRequest[Change]
) -> ExchangeReply[msgspec.Raw]:
    identify(database, token, request.device, relay=request.relay)
    reply: ExchangeReply[msgspec.Raw] = ExchangeReply(token.name, token.read_only, tolerant=True)
    state = change_log.state(database)
    if request.after > state.head or not _reaches(database, state, request.witness):
        reply.restored = True
        return reply
    reply.vouched = ALWAYS if token is OWNER else _vouched(database, state, request)
    others_end = state.head
    if request.changes:
        require_writing(token)
        sound, reply.refused = _sorted_out(request, reply.vouched, state.clock)
        if appended := change_log.append(database, sound, request.after, reply.vouched):
            reply.accepted, (others_end, state) = True, appended
        else:
            state = change_log.state(database)
            others_end = state.head
    page = change_log.read(database, request.after, others_end, erasures_only=request.relay)
    reply.changes, reply.more = list(map(msgspec.Raw, page.changes)), page.more
    if not request.tolerant:
        readable = (each for each in decode_changes(page.changes) if not faults.on_the_way(each))
        reply.changes = encode_changes(filter(None, map(for_first_release, readable)))
    reply.names = page.names | {request.device: token.name}
    # What the device has just sent need not come back.
    reply.after = page.after if page.more else state.head
    witness = Witness(state.head, state.mark, state.clock)
    reply.witness = msgspec.structs.replace(witness, seal=_seal(state, request.device, witness))
    return reply


def _reaches(database: Database, state: change_log.State, witness: Witness) -> bool:
    return (witness.head, witness.mark) == (state.head, state.mark) or change_log.has_mark(
        database, witness.head, witness.mark
    )


def _seal(state: change_log.State, device: str, witness: Witness) -> str:
    sealed = f"{device}/{witness.head}/{witness.mark}/{witness.clock}"
    return hmac.new(state.secret.encode(), sealed.encode(), "sha256").hexdigest()


def _vouched(database: Database, state: change_log.State, request: ExchangeRequest[Change]) -> int:
    """The clock up to which a device may hand in other devices' changes.

    That is what it proves the log to have lost or, if it comes from another hub, what is older than this one.
    """
    lost, founded = request.lost, tokens.first_made(database) * 1000 if request.moved else 0
    if lost and hmac.compare_digest(lost.seal.encode(), _seal(state, request.device, lost).encode()):
        return founded if _reaches(database, state, lost) else max(lost.clock, founded)
    return founded


def _sorted_out(
    request: ExchangeRequest[Change], vouched: int, clock: int
) -> tuple[list[Change], dict[int, str]]:
    """The request's sound changes, and why the others are refused. Raises if none is sound.

    A device of the first release sets nothing aside, so refusing all for one would stop it for good.
    """
    refused, last_clock = {}, max(clock, _LAST_WALL_CLOCK) + _CLOCK_LEAP
    for at, change in enumerate(request.changes):
        if reason := faults.on_the_way(change):
            refused[at] = reason
        elif change.device != request.device and not 0 < change.clock <= vouched:
            raise ForbiddenError(f"{change.id} is {change.device}'s. A device writes only as itself.")
        elif change.clock > last_clock:
            refused[at] = "Its clock is thousands of years ahead."
    refused |= dict.fromkeys(faults.orphans(request.changes, refused), faults.WITHOUT_SESSION)
    if len(refused) == len(request.changes):
        raise InvalidInputError(f"The hub refuses {request.changes[0].id}. {refused[0]}")
    return [change for at, change in enumerate(request.changes) if at not in refused], refused
