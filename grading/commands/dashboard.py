"""Opening the dashboard."""

from grading.commands import terminal
from grading.common.errors import UserError
from grading.common.paths import APP_FOLDER
from grading.workflow.access import site_settings
from grading.workflow.access.site_settings import Site

_SCRIPT = str(APP_FOLDER / "app.py")


def launch() -> None:
    from streamlit.web import cli  # Takes a second, which the other commands need not wait for.

    flags = []
    if shared := check():
        terminal.say(f"People sign in to Second Marker at {shared.url}")
        # Streamlit's own greeting would name an address at which nobody can sign in.
        flags = ["--logger.hideWelcomeMessage=true"]
    cli.main(["run", _SCRIPT, *flags], prog_name="streamlit")


def check() -> Site | None:
    """Refuse here, since Streamlit opens its port before it runs app.py, which would refuse too."""
    from streamlit import config

    from grading.ui.server import network_check

    shared = site_settings.read()
    config._main_script_path = _SCRIPT
    config.get_config_options(force_reparse=True)
    if refusal := network_check.refusal(shared, launching=True):
        raise UserError(refusal)
    return shared
