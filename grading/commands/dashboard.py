"""Opening the dashboard."""

from grading import site, terminal
from grading.errors import UserError
from grading.paths import APP_FOLDER
from grading.site import Site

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

    from grading.ui import exposure

    shared = site.read()
    config._main_script_path = _SCRIPT
    config.get_config_options(force_reparse=True)
    if refusal := exposure.refusal(shared, launching=True):
        raise UserError(refusal)
    return shared
