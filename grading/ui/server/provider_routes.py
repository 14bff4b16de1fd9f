"""The trip to the sign-in provider and back.

Streamlit's own routes lose the page that was asked for, explain no failure, and read only the ID token.
"""

import logging
from html import escape
from typing import Any

from authlib.integrations.base_client import MismatchingStateError, OAuthError
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import request_response
from starlette.types import ASGIApp

from grading.ui.server import sign_in, streamlit_internals
from grading.workflow.access.site_settings import Site

_LOG = logging.getLogger(__name__)
_SECONDS_TO_SIGN_IN = 3600
_DOWN = "Second Marker could not get an answer from your organisation's sign-in service."
_REFUSED = "Your organisation's sign-in service did not let you in to Second Marker."
_PAGE = """<!doctype html>
<html lang="en">
<meta name="color-scheme" content="light dark">
<title>Second Marker</title>
<main style="font: 1.1rem/1.5 sans-serif; max-width: 40rem; margin: 5rem auto; padding: 1rem">
<h1>You could not be signed in</h1>
<p>{reason} Your work is safe.</p>
<p><a href="{link}">Try again</a> in a few minutes. If this goes on, tell whoever runs Second Marker here.</p>
</main>
</html>"""


def routes(site: Site) -> dict[str, ASGIApp]:
    """The routes, by their path below the site's address. A signed cookie holds what the return trip needs."""

    async def leave(request: Request) -> Response:
        request.session["page"] = page = _own_page(request.headers.get("referer", ""), site)
        try:
            return await streamlit_internals.provider().authorize_redirect(request, site.auth["redirect_uri"])
        except Exception as error:  # A provider can fail in many ways, from its certificate to its JSON.
            return _failure(error, page)

    async def come_back(request: Request) -> Response:
        page = request.session.pop("page", site.url)
        try:
            response = await _complete(request, page)
        except MismatchingStateError:
            # No sign-in is under way: this is the return from signing out, or the Back button.
            return RedirectResponse(site.url, 302)
        except Exception as error:
            return _failure(error, page)
        # Tabs that are still open under the cookie that this replaces could otherwise never be signed out.
        sign_in.end(streamlit_internals.claims_in_cookie(request))
        return response

    return {
        path: SessionMiddleware(
            request_response(endpoint),
            site.auth["cookie_secret"],
            "second_marker_signing_in",
            _SECONDS_TO_SIGN_IN,
            https_only=site.url.startswith("https"),
        )
        for path, endpoint in [("auth/login", leave), ("oauth2callback", come_back)]
    }


def _own_page(url: str, site: Site) -> str:
    """The site's address ends in a slash, so that nothing which starts with it can lead to another site."""
    is_own = url.startswith(site.url) and not url.startswith(f"{site.url}{sign_in.SIGN_OUT_PATH}")
    return url if is_own else site.url


async def _complete(request: Request, page: str) -> Response:
    provider = streamlit_internals.provider()
    token = await provider.authorize_access_token(request)
    claims: dict[str, Any] = dict(token["userinfo"])
    if not sign_in.verdicts(claims) and (await provider.load_server_metadata()).get("userinfo_endpoint"):
        # Okta, as the standard allows, says only here whether the address is verified. Authlib checks `sub`.
        more = await provider.userinfo(token=token)
        if "email_verified" in more:
            # A verdict is never parted from the address that it is about.
            claims |= {"email": more.get("email"), "email_verified": more["email_verified"]}
    response = RedirectResponse(page, 302)
    await streamlit_internals.set_cookie(request, response, claims, token)
    return response


def _failure(error: Exception, page: str) -> Response:
    # The log leaves out the messages of errors, and this one is the only clue to a wrong setting.
    _LOG.warning("Signing in failed: %s", repr(error))
    reason, status = (_REFUSED, 403) if isinstance(error, OAuthError) else (_DOWN, 503)
    return HTMLResponse(_PAGE.format(reason=reason, link=escape(page)), status)
