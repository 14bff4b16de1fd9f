"""Signing in and out through oidc-provider and nginx, set up as docs/reference/team.md says, all on loopback."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from grading.common.paths import APP_FOLDER
from grading.workflow.access import site_settings
from tests.support.browser import LAPTOP, chromium, free_port
from tests.support.exams import wait_until
from tests.ui.serving import PATIENCE_MS, serving, set_up_sign_in
from tests.workflow import cohort

PROVIDER = "oidc-provider@9.13.3"
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    {temporary}
    {site}
    server {{
        listen 127.0.0.1:{public} ssl;
        ssl_certificate exams.pem;
        ssl_certificate_key exams.key;
        location / {{
            proxy_pass http://127.0.0.1:{private};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto https;
        }}
    }}
}}"""


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is missing. See Tests in docs/architecture.md.")


def is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(port, *command):
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_open(port))
            assert process.poll() is None
            yield process
        finally:
            process.kill()


def proxy_command(folder, site_port, app_port, issuer_port, provider_port):
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -keyout exams.key -out exams.pem"
    names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request.split(), *names], cwd=folder, check=True)
    manual = (APP_FOLDER / "docs/reference/team.md").read_text(encoding="utf-8")
    site = re.search(r"```nginx(.*?)```", manual, re.DOTALL)[1].replace("/etc/ssl/", "")
    site = site.replace(":8501", f":{app_port}").replace("listen 443", f"listen 127.0.0.1:{site_port}")
    assert re.findall(r"listen (\S+)", site) == [f"127.0.0.1:{site_port}"]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    settings = NGINX.format(temporary=temporary, site=site, public=issuer_port, private=provider_port)
    (folder / "nginx.conf").write_text(settings)
    return program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"


def provider_command(cache):
    folder = cache.mkdir(PROVIDER)
    if not (folder / "node_modules" / "oidc-provider").exists():
        options = ["--prefix", folder, "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([program("npm"), "install", *options, PROVIDER], check=True)
    return program("node"), shutil.copy(Path(__file__).with_name("provider.mjs"), folder)


@pytest.fixture
def site(tmp_path, tiny_encoder, cache):
    """A browser's context, and the provider's process. The two host names differ, as real ones would."""
    site_port, app_port, issuer_port, provider_port = ports = [free_port() for _ in range(4)]
    url, issuer = f"https://localhost:{site_port}/", f"https://127.0.0.1:{issuer_port}"
    set_up_sign_in(url, issuer)
    file = site_settings.settings_file()
    file.write_text(file.read_text().replace("[site]", 'client_kwargs = { prompt = "login" }\n[site]'))
    node = [*provider_command(cache), issuer, str(provider_port), f"{url}oauth2callback"]
    variables = {"SSL_CERT_FILE": str(tmp_path / "exams.pem"), "SECOND_MARKER_ENCODER": str(tiny_encoder)}
    expect.set_options(timeout=PATIENCE_MS)
    with (
        running(provider_port, *node) as provider,
        running(site_port, *proxy_command(tmp_path, *ports)),
        serving(tmp_path, port=app_port, **variables),
        chromium() as browser,
    ):
        context = browser.new_context(base_url=url, viewport=LAPTOP, ignore_https_errors=True)
        context.set_default_timeout(PATIENCE_MS)
        context.route(re.compile(f"^(?!{re.escape(url)}|{re.escape(issuer)})"), lambda route: route.abort())
        yield context, provider


def button(page, name):
    return page.get_by_role("button", name=name)


def sign_in(page, who):
    button(page, "Sign in").click()
    page.locator("[name=login]").fill(who)
    page.locator("[name=password]").fill("any")
    button(page, "Sign-in").click()
    button(page, "Continue").click()


def sign_out(page):
    button(page, "Sign out").click()
    button(page, "Yes, sign me out").click()
    expect(button(page, "Sign in")).to_be_visible()


def test_signing_in_and_out_through_a_real_provider_behind_tls(site):
    context, provider = site
    exam, sitting = cohort.keyed()
    link = f"results?exam={exam.id}&sitting={sitting.id}"
    page, other = context.new_page(), context.new_page()

    page.goto(link)
    sign_in(page, "head")
    with page.expect_download() as started:
        button(page, "Scores by response (CSV)").click()
    assert link in page.url
    assert b"aspirin" in started.value.path().read_bytes()
    assert {cookie["name"]: cookie["secure"] for cookie in context.cookies(page.url)}["_streamlit_user"]

    other.goto("sign-out")
    sign_out(other)
    assert page.request.get(started.value.url).status == 403
    page.get_by_role("tab", name="Release").click()
    expect(button(page, "Sign in")).to_be_visible()
    expect(page.get_by_role("tab")).to_have_count(0)

    sign_in(page, "impostor")
    expect(page.get_by_text("did not confirm your email address")).to_be_visible()
    sign_out(page)

    provider.kill()
    button(other, "Sign in").click()
    expect(other.get_by_role("heading")).to_have_text("You could not be signed in")
    other.get_by_role("link", name="Try again").click()
    expect(button(other, "Sign in")).to_be_visible()
