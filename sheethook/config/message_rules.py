"""The checks on messages."""

from collections.abc import Iterator

from sheethook.config import expression_rules, request_rules
from sheethook.config.fetch_rules import unknown_fetches
from sheethook.config.jobs import PushSettings
from sheethook.config.messages import MessageSettings
from sheethook.config.mistakes import Mistake, Place, credentials, suggest
from sheethook.config.schema import Config
from sheethook.values import chat


def mistakes(config: Config) -> Iterator[Mistake]:
    """Yield the mistakes in every message."""
    for name, settings in config.messages.items():
        place = ("messages", name)
        yield from request_rules.request(config, place, settings)
        yield from request_rules.placeholders(place, settings)
        yield from content(place, settings)
        yield from _of_the_event(config, place, settings)


def content(place: Place, settings: MessageSettings | PushSettings) -> Iterator[Mistake]:
    """Yield the mistakes in what may go to a chat, and in its address."""
    if settings.text and settings.body:
        yield Mistake(place, "takes only one of text and body")
    elif not settings.body and not str(settings.text or "").strip():
        yield Mistake(place, "needs a text for a chat, or a body for any other address")
    if settings.url and chat.is_chat(settings.url.text):
        message = "is a chat's webhook, and so a secret. Export it, and name it in url_env"
        yield Mistake((*place, "url"), message)


def _of_the_event(config: Config, place: Place, settings: MessageSettings) -> Iterator[Mistake]:
    source = config.sources.get(settings.source)
    if source is None:
        message = f"no such source. {suggest(settings.source, config.sources)}"
        yield Mistake((*place, "source"), message)
        return
    if settings.where:
        yield from expression_rules.of_condition((*place, "where"), settings.where)
    for setting, expression in settings.all_expressions():
        yield from credentials((*place, setting), expression, source)
        yield from expression_rules.answers((*place, setting), expression, source)
        yield from unknown_fetches((*place, setting), expression, settings.source, source)
