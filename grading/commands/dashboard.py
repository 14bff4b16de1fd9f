"""Opening the dashboard."""

from grading.commands import terminal
from grading.common import paths
from grading.common.errors import UserError
from grading.training.adaptation.record import clear_abandoned
from grading.workflow.access import site_settings
from grading.workflow.access.site_settings import Site

_SCRIPT = str(paths.APP_FOLDER / "app.py")


def launch() -> None:
    # Streamlit takes a second to import, which the other commands need not wait for.
    from grading.ui.server import streamlit_internals

    clear_abandoned(paths.home() / "adapting")
    flags = []
    if site := check():
        terminal.say(f"People sign in to Second Marker at {site.url}")
        # Streamlit's own greeting would name an address at which nobody can sign in.
        flags = ["--logger.hideWelcomeMessage=true"]
    streamlit_internals.run(_SCRIPT, flags)


def check() -> Site | None:
    """Refuses unsafe settings. app.py does too, but only after Streamlit has opened its port."""
    from grading.ui.server import network_check, streamlit_internals

    site = site_settings.read()
    streamlit_internals.read_options_for(_SCRIPT)
    if refusal := network_check.refusal(site, launching=True):
        raise UserError(refusal)
    return site
