"""What the browser's deck and outbox do, for pages that are run without a browser."""

import json
from html import escape
from itertools import count

from grading.ui.common.deck import outbox

_serials = count(1)


def component_data(app, name):
    found = [each.proto for each in app.get("bidi_component") if each.proto.component_name == name]
    return json.loads(found[0].json or found[0].mixed.json) if found else None


def side_in_view(app, side=0):
    deck = component_data(app, "deck")
    return deck["cards"][deck["at"]]["sides"][side] if deck else {"html": "", "keys": []}


def html_of(app):
    """The page's HTML, with the card in view, the line beside Undo, and what the latest receipts say."""
    assert not app.exception
    deck, answer = component_data(app, "deck"), component_data(app, "outbox") or {"receipts": {}}
    said = [words for receipt in answer["receipts"].values() for words in receipt.values()]
    said += [deck["undo"]["said"]] if deck else []
    return " ".join(
        [*(each.proto.body for each in app.get("html")), side_in_view(app)["html"], *map(escape, said)]
    )


def keys_of(app, side=0):
    """By label, the keys that can be pressed."""
    keys = {key["label"]: key for key in side_in_view(app, side)["keys"][::-1] if not key.get("disabled")}
    if (deck := component_data(app, "deck")) and deck["undo"]["ticket"]:
        keys[deck["undo"]["label"]] = deck["undo"] | {"choice": {"action": "undo"}}
    return keys


def entry_for(app, label, side=0, **filled):
    key = keys_of(app, side)[label]
    ticket = key.get("ticket") or side_in_view(app, side)["ticket"]
    return {"id": f"press-{next(_serials)}", "ticket": ticket, "choice": key["choice"] | filled}


def send(app, entries, view=None, pictures=()):
    message = {"serial": next(_serials), "entries": entries, "view": view, "pictures": pictures}
    app.session_state[outbox.MESSAGE] = message
    return app


def click(app, label, side=0, **filled):
    """Presses a key of the card, or else a button of the page. The page must then be run."""
    if not (key := keys_of(app, side).get(label)):
        next(button for button in app.button if button.label == label).click()
        return app
    entries = [entry_for(app, label, side, **filled)] if "choice" in key else []
    view = {"deck": component_data(app, "deck")["name"], "place": key.get("opens", "")}
    return send(app, entries, None if "ticket" in key or key.get("stays") else view)
