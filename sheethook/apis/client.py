"""Sends a job's requests: with their credentials, at their pace, and to their own path alone."""

import base64
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from sheethook.apis import answers, secrets
from sheethook.apis.pace import Item, Outcome, Pace, SharedWork, Value
from sheethook.apis.request import Request
from sheethook.apis.sealing import Seal
from sheethook.apis.sign_in import SignIn
from sheethook.cloud.http import Http, Response, followable
from sheethook.config.auth import AuthSettings
from sheethook.config.requests import URL_PATTERN, Credential, RequestSettings
from sheethook.errors import NeedsPerson, TryLater
from sheethook.store.tokens import StoredTokens

LONGEST_QUEUE_SECONDS = 10  # no more threads start than get their turn in this time
SHORTEST_QUOTED_SECRET = 12  # characters
_SEALED = "sealed:"


class Apis:
    """A worker's clients and sign-ins. They are kept, so that a pace and a token outlive a step."""

    def __init__(
        self,
        auth: Mapping[str, AuthSettings],
        environ: Mapping[str, str],
        http: Http,
        tokens: StoredTokens,
    ) -> None:
        self.auth = auth
        self.environ = environ
        self.http = http
        self.sign_ins: dict[str, SignIn] = {}
        for name, settings in auth.items():
            if settings.type != "basic":
                self.sign_ins[name] = SignIn(name, settings, environ, http, tokens)
        self._clients: dict[str, Client] = {}

    def client(self, settings: RequestSettings) -> "Client":
        """Return the client for a section's requests."""
        key = settings.model_dump_json(exclude_unset=True)
        return self._clients.setdefault(key, Client(self, settings))


class Client:
    """The sender of the requests that one section describes. Threads can share it."""

    def __init__(self, apis: Apis, settings: RequestSettings) -> None:
        self.settings = settings
        self._environ = apis.environ
        self._http = apis.http
        self._auth = apis.auth.get(settings.auth or "")
        self._sign_in = apis.sign_ins.get(settings.auth or "")
        self._pace = Pace(apis.http.clock, settings.per_second)

    def send(self, request: Request, *, repeatable: bool = True) -> Response:
        """Send a request, as `Http.request` does. After a 401, a token is renewed once.

        Throttling in any status is waited out. An answer with GraphQL errors is not `ok`.
        """
        if self._sign_in is None:
            return self._send(request, self._fixed_credentials(), repeatable)
        token = self._sign_in.access_token()
        reply = self._send(request, self._carrier.header_with(token), repeatable)
        if reply.status != 401:
            return reply
        token = self._sign_in.access_token(rejected=token)
        return self._send(request, self._carrier.header_with(token), repeatable)

    def each(
        self, items: Iterable[Item], work: Callable[[Item], Value], *, until: float
    ) -> list[Outcome[Item, Value]]:
        """Call `work`, which sends an item's request, on up to `concurrency` items at once.

        No item starts after one has raised, or after the time `until`. Every item that started has
        ended on return, so the outcomes are those of the first items, in their order.
        """
        shared = SharedWork(items, work, lambda: self._http.clock.now() > until)
        threads = min(self.settings.concurrency, len(shared))
        if self.settings.per_second:
            threads = min(threads, math.ceil(self.settings.per_second * LONGEST_QUEUE_SECONDS))
        if threads > 1 and self._is_ready():
            self._http.together(shared.run, threads)
        else:
            shared.run()
        return shared.outcomes

    def get_ready(self) -> None:
        """Make sure of the secrets and of any token, as `send` would. Raises what it would."""
        for variable in self.settings.variables:
            self._secret(variable)
        if self._sign_in:
            self._sign_in.access_token()

    def raise_if_denied(self, reply: Response) -> None:
        """Raise NeedsPerson if the API does not accept our credentials."""
        if reply.status in (401, 403):
            raise self.denial(reply)

    def denial(self, reply: Response) -> NeedsPerson:
        """Return the problem to open when the API does not accept our credentials."""
        check = "whether it needs a secret_env"
        if self.settings.auth:
            check = f"that auth.{self.settings.auth} may do this"
        elif self.settings.variables:
            check = f"the secret in {' and '.join(self.settings.variables)}"
            if self.settings.secret_env and "secret_header" not in self.settings.model_fields_set:
                check += ". If the API does not take it in Authorization, set secret_header"
        return NeedsPerson("api_denied", f"The API answered {reply.status}. Check {check}.")

    def excerpt(self, reply: Response) -> str:
        """Return the start of an API's refusal for the owner, without any secret that it quotes."""
        return secrets.excerpt(answers.explanation(reply), self._secrets())

    def without_credentials(self, reply: Response) -> Response:
        """Return an answer that is safe to store. A short secret stays, since data may match it."""
        hidden = self._lasting_secrets() + (list(self._sign_in.recent) if self._sign_in else [])
        long_ones = [secret for secret in hidden if len(secret) >= SHORTEST_QUOTED_SECRET]
        text = secrets.without_secrets(reply.body.decode(errors="surrogateescape"), long_ones)
        return replace(reply, body=text.encode(errors="surrogateescape"))

    def link(self, request: Request, target: str, base: str = "") -> str:
        """Return where a link leads from `base`. Raises NeedsPerson if it strays from `request`."""
        first = request.url or self._secret_url()
        return followable(base or first, target, self._confined_to(first))

    def conceal(self, text: str) -> str:
        """Return a link or cursor in a form to store, which is sealed if it has a secret in it."""
        hidden = self._secrets()
        if text.startswith(_SEALED) or secrets.without_secrets(text, hidden) != text:
            return _SEALED + self._seal().close(text)
        return text

    def reveal(self, stored: str) -> str | None:
        """Return what `conceal` was given, or None if the secrets have changed since."""
        if stored.startswith(_SEALED):
            return self._seal().open(stored.removeprefix(_SEALED))
        return stored

    def _is_ready(self) -> bool:
        """Sign in before threads all set out to. If that fails, one item's request can say why."""
        try:
            self.get_ready()
        except (NeedsPerson, TryLater):
            return False
        return True

    def _send(self, request: Request, credentials: dict[str, str], repeatable: bool) -> Response:
        url = request.url or self._secret_url()
        return self._http.request(
            request.method,
            self.link(request, request.link) if request.link else url,
            params=None if request.link else request.params,
            headers={**request.headers, **credentials},
            json=request.json,
            form=request.form,
            repeatable=repeatable,
            under=self._confined_to(url),
            before_each=self._pace.wait,
            judge=answers.judged,
        )

    def _confined_to(self, url: str) -> str:
        """Return the path under which links and redirects must stay: by default, url's folder."""
        if self.settings.stay_under:
            return self.settings.stay_under
        if not (self.settings.variables or self.settings.auth):
            return "/"
        folder, _, _ = urlsplit(url).path.rstrip("/").rpartition("/")
        return f"{folder}/"

    @property
    def _carrier(self) -> Credential:
        """The section that says in which header a token goes. The request's word comes first."""
        is_said_here = {"secret_header", "secret_prefix"} & self.settings.model_fields_set
        return self._auth if self._auth and not is_said_here else self.settings

    def _fixed_credentials(self) -> dict[str, str]:
        if self._auth:
            return {"Authorization": f"Basic {self._basic(self._auth)}"}
        if self.settings.secret_env:
            return self.settings.header_with(self._secret(self.settings.secret_env))
        return {}

    def _basic(self, auth: AuthSettings) -> str:
        pair = f"{auth.user}:{self._secret(str(auth.secret_env))}"
        return base64.b64encode(pair.encode()).decode()

    def _secret(self, variable: str) -> str:
        return secrets.secret(self._environ, variable)

    def _secret_url(self) -> str:
        variable = str(self.settings.url_env)
        url = self._secret(variable)
        if not re.fullmatch(URL_PATTERN, url, re.ASCII):
            fix = f"{variable} must be an https:// address, with no user name, spaces or # in it."
            raise NeedsPerson("request_invalid", fix)
        return url

    def _lasting_secrets(self) -> list[str]:
        variables = self.settings.variables + (self._auth.variables if self._auth else [])
        return [self._environ.get(variable, "").strip() for variable in variables]

    def _secrets(self) -> list[str]:
        """Return every secret that a request has carried, and so an answer might quote."""
        found = self._lasting_secrets()
        if self.settings.url_env:
            found += secrets.secrets_in_url(self._secret_url())
        if self._sign_in:
            found += self._sign_in.recent
        elif self._auth:
            found.append(self._basic(self._auth))
        return found

    def _seal(self) -> Seal:
        return Seal([repr(self._lasting_secrets())], "a list's next page")
