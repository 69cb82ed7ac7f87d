"""Sends one row of a push to its API, if it is due, and records what came of that."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from sheethook.apis.client import Client
from sheethook.apis.request import Request, shown_address
from sheethook.cloud.http import Response
from sheethook.config.jobs import PushSettings
from sheethook.digest import digest
from sheethook.engine.context import JobContext
from sheethook.errors import InDoubt, NeedsPerson, OutcomeUnknown, TryLater
from sheethook.jobs.push.parcel import Parcel
from sheethook.jobs.push.write_back import WriteBack
from sheethook.store.pushed import PushedKey, PushOutcome, State
from sheethook.values.templates import Unfillable

ELSEWHERE = "elsewhere"  # the state of a row that was sent, but to an earlier destination


def destination(context: JobContext, settings: PushSettings) -> str:
    """Return a digest of the settings that choose who gets the rows.

    One address can serve several accounts, which a secret or a header tells apart.
    """
    headers = sorted((name.lower(), str(one)) for name, one in settings.request_headers.items())
    address = shown_address(settings, Request("", _url(context, settings), settings.params))
    account = f"auth.{settings.auth}" if settings.auth else settings.secret_env or ""
    return digest(address, account, repr(headers))[:16]


def _url(context: JobContext, settings: PushSettings) -> str:
    return context.secret(settings.url_env) if settings.url_env else str(settings.url)


@dataclass(frozen=True)
class RowSender:
    """Decides which rows of one run are due, and makes their requests."""

    context: JobContext
    name: str  # of the push
    settings: PushSettings
    run: str
    retry: list[str]  # rows that an earlier run left in these states are due, though unchanged
    destination: str
    first_destination: str
    same_api: bool  # the owner says that earlier destinations were this one
    write_back: WriteBack

    @cached_property
    def client(self) -> Client:
        return self.context.apis.client(self.settings)

    @cached_property
    def url(self) -> str:
        """Where the rows go, with any placeholders unfilled. It may be a secret."""
        return _url(self.context, self.settings)

    def state_of(self, known: PushOutcome) -> str:
        """Return a row's state as regards the present destination."""
        return ELSEWHERE if known.state == "sent" and self._went_elsewhere(known) else known.state

    def is_final(self, known: PushOutcome) -> bool:
        """Say whether no change to the row could make it due."""
        had_effect = known.state in ("sending", "sent", "in_doubt")
        return self.settings.sends_once and had_effect and not self._is_asked_for(known)

    def is_due(self, known: PushOutcome, parcel: Parcel) -> bool:
        """Say whether a row should be sent, given what came of its last request."""
        if self.is_final(known):
            return False
        if self._is_asked_for(known) or known.state == "unsent" or parcel.differs_from(known):
            return True
        if known.state == "failed":
            return self._went_elsewhere(known)
        return known.state == "deferred" and known.run != self.run

    def _is_asked_for(self, known: PushOutcome) -> bool:
        """Say whether the owner asked to send such a row again, and this run has not yet."""
        return self.state_of(known) in self.retry and known.run != self.run

    def _went_elsewhere(self, known: PushOutcome) -> bool:
        """Say whether a row's last request went to an earlier destination."""
        went_to = known.destination or self.first_destination
        return went_to != self.destination and not self.same_api

    def send(self, parcel: Parcel, pushed_key: PushedKey, *, last_try: bool) -> Parcel:
        """Send a row and save its outcome. Raises TryLater if this run should try it again.

        Returns the row as it will be with the answer's values in it.
        """
        sends_once = self.settings.sends_once
        outcome = self._outcome_to_be(parcel, pushed_key.outcome)
        headers = self._headers(parcel.key, outcome)

        def in_state(state: State, detail: str = "") -> PushOutcome:
            return outcome.in_state(state, detail, self.context.random.randbytes(4).hex())

        def save(state: State, detail: str = "") -> None:
            pushed_key.save(in_state(state, detail))

        self.client.get_ready()  # now, so that a crash while signing in leaves no doubt
        if sends_once:
            save("sending")
        try:
            reply = self._request(parcel, headers)
        except (OutcomeUnknown, InDoubt) as error:
            if sends_once:
                save("in_doubt", str(error))
            elif last_try:
                save("deferred", str(error))
            else:
                save("unsent")  # with its content, since the API may have taken it
                raise
        except (TryLater, NeedsPerson):
            if sends_once:
                save("unsent")
            raise
        else:
            if reply.ok:
                return self._accept(parcel, pushed_key, reply, in_state("sent"))
            save(*self._meaning_of(reply))
        return parcel

    def _accept(
        self, parcel: Parcel, pushed_key: PushedKey, reply: Response, sent: PushOutcome
    ) -> Parcel:
        """Save that a row was sent, in one write with the values for `write_back`.

        The digests are those of the row with the values in it, so that writing them is no change.
        """
        sent = self.write_back.taken_from(reply, sent)
        if sent.unwritten:
            with suppress(Unfillable):  # then the next run holds the row, and says why
                after = replace(parcel, values=self.write_back.applied_to(parcel.values, sent))
                sent = sent.with_digests(*after.digests)
                parcel = after
        pushed_key.save(sent)
        return parcel

    def _outcome_to_be(self, parcel: Parcel, known: PushOutcome) -> PushOutcome:
        """Return what will be stored of a row's request, whatever the API answers."""
        content = known.content
        generation = known.generation
        # An API remembers a refusal under its idempotency key too, so a retry of one needs another.
        if parcel.differs_from(known) or self.state_of(known) in ("failed", ELSEWHERE):
            content = parcel.content
            generation += 1
        outcome = PushOutcome(
            content=content,
            destination=self.destination,
            generation=generation,
            run=self.run,
            unwritten=known.unwritten,
            ours=known.ours,
        )
        return outcome.with_digests(*parcel.digests)

    def _headers(self, key: str, outcome: PushOutcome) -> dict[str, str]:
        """Return the header with a request's idempotency key, which is the same on every try."""
        api = self.settings
        spreadsheet = self.context.config.spreadsheet_for(api.tab, api.spreadsheet)
        idempotency_key = digest(spreadsheet, self.name, key, outcome.content, outcome.generation)
        return {"Idempotency-Key": idempotency_key}

    def _request(self, parcel: Parcel, headers: dict[str, str]) -> Response:
        """Make a row's request. Raises NeedsPerson for an answer that every row would get."""
        request = replace(parcel.request, headers={**parcel.request.headers, **headers})
        reply = self.client.send(request, repeatable=not self.settings.sends_once)
        self.client.raise_if_denied(reply)
        if reply.status in (301, 307, 308):
            fix = (
                f"The API answered {reply.status}: it has moved. Put its new address in url, "
                f"deploy, and run: sheethook push {self.name} --same-api"
            )
            raise NeedsPerson("api_elsewhere", fix)
        return reply

    def _meaning_of(self, reply: Response) -> tuple[State, str]:
        """Return the state and the detail for an answer that is no success."""
        if 300 <= reply.status < 400:  # a redirect, to a thank-you page or else to a login page
            return "in_doubt", f"the API answered {reply.status}, which may or may not mean done"
        excerpt = self.client.excerpt(reply)
        return "failed", f"{reply.status} {excerpt}".strip()

    def settle(self, pushed_key: PushedKey) -> None:
        """Record what is known of a row without a request."""
        known = pushed_key.outcome
        if known.state == "sending":  # a worker died before it could record the answer
            pushed_key.save(known.abandoned(self.run))
        if self.same_api and pushed_key.is_used and known.destination != self.destination:
            pushed_key.save(pushed_key.outcome.with_destination(self.destination))
