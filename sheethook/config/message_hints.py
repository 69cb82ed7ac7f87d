"""What `check` says of a message that is valid, and yet may never be sent as it was meant."""

from sheethook.config.messages import MessageSettings
from sheethook.config.schema import Config


def hints(config: Config) -> list[str]:
    """Return a few sentences for each message that seems to take columns for fields."""
    found = []
    for name, message in config.messages.items():
        if columns := _columns_named(config, message):
            found.append(
                f"messages.{name}: a message reads the event's fields, and cannot see a row's "
                f"{' or '.join(columns)}. Name the fields, or tell the chat of rows with a push "
                "that has a text."
            )
    return found


def _columns_named(config: Config, message: MessageSettings) -> list[str]:
    """Return the columns that a message names, unless a table reads a field of the same name."""
    columns: set[str] = set()
    fields: set[str] = set()
    for table in config.tables_of(message.source):
        for reader in table.readers:
            columns.update(reader.columns)
            for expression in reader.expressions.values():
                fields.update(expression.fields)
    named: set[str] = set()
    for _, expression in message.all_expressions():
        named.update(expression.fields)
    return sorted((named & columns) - fields)
