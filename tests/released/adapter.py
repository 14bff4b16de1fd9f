"""How these tests reach the product. When code moves or a table changes, this is the one file to follow it."""

import inspect
import io
import runpy
import sqlite3
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from unittest import mock

import typer
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from grading.cli import app as command_line
from tests.ui.deck_stand_in import html_of

STORED = Path(__file__).resolve().with_name("stored")
KEPT = STORED.with_name("kept")
DATABASE = "second-marker.sqlite"
WAYS = {
    "default": {},
    "no guards": {"guards": False},
    "guards alone": {"threshold": 0.0},
    "neither": {"threshold": 0.0, "guards": False},
}
"""The options with which each model's scores were kept."""
STUDY = ["--models", "majority,exact,incite", "--sizes", "3,20", "--seeds", "0,1"]

MOVED_TABLES: dict[str, str] = {}
"""For a released table that a migration has reshaped: a query that gives its rows under the released names."""
NOW_THE_DEFAULT: set[str] = {
    "/results?exam=2 + tab=Release",
    "/models?exam=3 + tab=Adapted encoders",
    "/summary?exam=3 + tab=The machine",
    "/summary?exam=3&sitting=5 + tab=Items",
    "/studies?exam=3 + part=Model against model",
    "/studies?exam=3 + part=Record",
}
"""Lines of `kept/addresses.txt` whose choice their page has since come to show unasked."""


def command(*arguments, module="grading"):
    """What `second-marker ARGUMENTS` prints. It runs in this process, which has already imported torch."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with mock.patch.object(sys, "argv", [module, *map(str, arguments)]), redirect_stdout(out):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, f"{arguments} ended with status {stop.code}"
    return out.buffer.getvalue().decode()


def commands():
    """For each command, its positional arguments in order, and its options under each of their spellings."""

    def describe(parameter):
        return {
            "required": parameter.required,
            "is_switch": getattr(parameter, "is_flag", False),
            "repeats": parameter.multiple or parameter.nargs == -1,
            "choices": list(parameter.type_descriptor.choices or ()),
            "default": parameter.default,
        }

    return {
        name: {
            "arguments": [describe(p) for p in each.params if p.param_type_name == "argument"],
            "options": {
                flag: describe(p)
                for p in each.params
                if p.param_type_name == "option"
                for flag in [*p.opts, *p.secondary_opts]
            },
        }
        for name, each in typer.main.get_command(command_line).commands.items()
    }


def arguments_of(function):
    return [
        {"name": p.name, "kind": p.kind.name, "default": None if p.default is p.empty else repr(p.default)}
        for p in inspect.signature(function).parameters.values()
    ]


def query(database, sql):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(sql).fetchall()


def rows_today(database, table, columns):
    """A released table's rows, from a database that today's code has opened."""
    source = f"({MOVED_TABLES[table]})" if table in MOVED_TABLES else table
    return query(database, f"SELECT {', '.join(f'[{name}]' for name in columns)} FROM {source}")


def visit(path, **parameters):
    """The dashboard at /PATH?PARAMETERS. AppTest has no public way to open an address."""
    page = AppTest.from_string("from app import main\nmain()", default_timeout=120)
    page._page_hash = calc_hash(path or "home")
    page.query_params.update({name: v if isinstance(v, list) else str(v) for name, v in parameters.items()})
    # Searching the installed packages for components takes longer than any page, and the product uses none.
    with mock.patch.object(BidiComponentManager, "discover_and_register_components"):
        page.run()
    assert not page.exception, page.exception[0].value
    assert path in [each["url_pathname"] for each in page._registered_pages.values()]
    return page


def words_on(page):
    others = (element.proto.body for kind in ("markdown", "text") for element in page.get(kind))
    return " ".join([html_of(page), *others])


def errors_on(page):
    alerts = [element.proto.body for element in page.get("html") if 'role="alert"' in element.proto.body]
    return alerts + [element.value for element in page.error]
