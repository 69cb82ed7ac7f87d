"""sheethook init"""

from pathlib import Path
from typing import Annotated

import typer

from sheethook.cli import payload
from sheethook.cli.output import Local
from sheethook.config.load import PLACEHOLDER, config_path, load
from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.ops import config_file, recipes
from sheethook.ops import init as drafts
from sheethook.ops.check import blanks
from sheethook.ops.config_file import ConfigFile
from sheethook.ops.configuration import configuration
from sheethook.ops.init import Draft, Tab
from sheethook.senders.bodies import JSON
from sheethook.senders.catalog import PROVIDERS
from sheethook.terminal import say, warn

_START_HELP = f"A provider, a sample payload, or one of the recipes {', '.join(recipes.NAMES)}."


def init(
    start: Annotated[
        str | None,
        typer.Argument(metavar="PROVIDER|RECIPE|FILE", help=_START_HELP),
    ] = None,
    sample: Annotated[Path | None, typer.Option(help="A payload from that provider.")] = None,
    spreadsheet: Annotated[str, typer.Option(help="The spreadsheet's URL or id.")] = PLACEHOLDER,
    name: Annotated[str | None, typer.Option(help="The source's name, in its URL.")] = None,
    event_id: Annotated[str | None, typer.Option("--id", help="Where the event's id is.")] = None,
    content_type: payload.ContentType = JSON,
    tab: Annotated[
        str | None, typer.Option(help="A tab whose headers are to be the columns.")
    ] = None,
    headers: Annotated[Path | None, typer.Option(help="That tab, downloaded as CSV.")] = None,
    workflow: Annotated[
        bool, typer.Option("--workflow", help="Write a GitHub workflow that deploys, instead.")
    ] = False,
    install: Annotated[str | None, typer.Option(help="What the workflow gives to pip.")] = None,
    local: Local = False,
    add: Annotated[bool, typer.Option("--add", help="Add to the present file.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the present file.")] = False,
) -> None:
    """Write a working configuration, from a provider's name, a recipe or a sample payload.

    Example: sheethook init stripe --spreadsheet URL
    """
    if workflow == (start is not None):
        raise UserError("Give a provider's name, a recipe or a sample payload, or else --workflow.")
    if start is None:
        from sheethook.cli.deploy import write_workflow  # which loads Google's clients

        write_workflow(install, force=force)
        return
    file = config_file.destination(force=force, add=add)
    if start in recipes.NAMES:
        if sample or event_id or tab or headers:
            raise UserError("--sample, --id, --tab and --headers do not go with a recipe.")
        written = recipes.write(start, name or start, spreadsheet, file)
        _show_written(file)
        _show_recipe_steps(name or start, written)
        return
    provider, sample = drafts.provider_and_sample(start, sample)
    event = drafts.first_event(provider, sample, content_type) if sample else None
    draft = drafts.new_draft(provider, event, spreadsheet, name, event_id)
    if tab or headers:
        draft = drafts.fitted_to_tab(draft, _read_tab(spreadsheet, tab, headers, local=local))
    else:
        draft = drafts.with_free_title(draft, file)
    for warning in draft.warnings:
        warn(warning)
    drafts.write(draft, file)
    _show_written(file)
    _show_next_steps(draft)
    if drafts.leaves_sample_out(draft):
        warn("The table leaves this sample out, as it does every test and unpaid hold.")


def _read_tab(spreadsheet: str, title: str | None, file: Path | None, *, local: bool) -> Tab:
    """Read the tab's headers from the file, if there is one, or else through the worker."""
    if not title:
        raise UserError("Name the tab that the file is from, with --tab.")
    if file:
        return drafts.tab_from_file(spreadsheet, title, file)
    if not config_path().exists():
        raise UserError(
            "No worker can read the tab yet. Download it as CSV, and add --headers FILE."
        )
    return _tab_from_worker(spreadsheet, title, local=local)


def _tab_from_worker(spreadsheet: str, title: str, *, local: bool) -> Tab:
    """Ask the worker for a tab's headers. It sees the present configuration's spreadsheets."""
    # Google's clients load slowly, and no other use of this command needs them.
    from sheethook.cli.following import connected
    from sheethook.ops import adoption

    with connected(configuration(), local=local) as connection:
        report = adoption.ask(connection.config, connection.target)
    spreadsheet_id, found = adoption.locate(report, title, spreadsheet)
    return Tab(spreadsheet_id, title, found.header)


def _show_written(file: ConfigFile) -> None:
    say(f"{'Added to' if file.present else 'Wrote'} {file.path}. Next:", "green")
    if PLACEHOLDER in load(file.path).spreadsheets:
        say("  Put your spreadsheet's URL in it. The dev stack works without.")


def _show_recipe_steps(name: str, recipe: Config) -> None:
    say("  Follow the comments in the new sections. No recipe has been tried on its live API.")
    if unfilled := blanks(recipe):
        say(f"  Fill in {', '.join(unfilled)}.")
    for variable in config_file.variables(recipe):
        say(f"  export {variable}=...")
    if recipe.sources[name].poll is None:
        say("  sheethook deploy, which shows the address for the webhook")
    elif name in recipe.auth and recipe.auth[name].authorize_url:
        say(f"  sheethook deploy, then sheethook login {name}, which shows the last blank's value")
    else:
        say(f"  sheethook preview {name}")


def _show_next_steps(draft: Draft) -> None:
    source = draft.source
    if "id" in source:
        say(f"  Make sure that {source['id']} differs for every event, and is the same on a retry.")
    if "header" in source:
        say("  Set header, algorithm and encoding to what the sender uses.")
    if draft.starter.topics:
        say(f"  Subscribe the sender to {draft.starter.topics}.")
    if draft.starter.advice:
        say(f"  {draft.starter.advice}")
    if "origins" in source:
        say("  Put your site's address in origins, and your form's fields in the columns.")
    else:
        say(f"  export {source['secret_env']}=...")
    if PROVIDERS[draft.provider].url_token:
        say("  Make that secret up, and end the sender's URL with ?token= and the secret.")
    if draft.provider in ("paypal", "sendgrid"):  # which only they can sign for
        say(f"  sheethook preview {draft.name}")
    else:
        say(f"  sheethook dev, then in another shell: sheethook send {draft.name} --local")
