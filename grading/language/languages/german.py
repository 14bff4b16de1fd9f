"""German. Its words are listed as `fold` spells them: "fuer" for "für"."""

import re
from dataclasses import replace

from grading.language.definition import Kind, words
from grading.language.languages.shared import BASE, COMPARISONS, patterns, with_dictionary, with_signs

_ARTICLES = words("der die das den dem des ein eine einen einem einer eines")

GERMAN = with_dictionary(
    replace(
        BASE,
        code="de",
        name="German",
        kinds=with_signs(
            {
                Kind.NEGATION: "nicht nein nie niemals nichts weder ohne kein keine keinen keinem keiner keines",
                Kind.HEDGE: "vielleicht eventuell moeglicherweise koennte entweder",
                Kind.BREAK: "und oder sowie",
                Kind.LINK: "dann danach vor bevor nach nachdem zu zum zur von vom als",
                Kind.SIDE: "links rechts beidseits",
            }
        ),
        articles=_ARTICLES,
        distinct_fillers=words("in bei mit fuer"),
        fillers=_ARTICLES
        | words("ich er sie es wir ist sind war waren hat haben wird werden in im bei mit fuer"),
        optional=words("geben gabe verabreichen beginnen"),
        labelled=words("typ grad stadium klasse faktor vitamin hepatitis"),
        labels=words("a"),
        negating_prefixes=words("a an un anti dys"),
        alternatives=words("oder /"),
        backward_links=words("nach nachdem von vom ←"),
        place_links=words("zu zum zur von vom als"),
        contrast=words("nicht kein keine"),
        asks_for_order=re.compile(
            r"\b(reihenfolge|ordnen|zuerst|dann|schritte?|von\b.+\b(nach|bis|zu[mr]?))\b"
        ),
        keyboard=("qwertzuiop", "asdfghjkl", "yxcvbnm"),
        thousands_marks=". '",
        number_phrases=patterns(
            {r"\bein dutzend\b": "12", r"\bein viertel\b": "1/4", r"\bprozent\b": "%"}
            | {"zwoelf": "zwölf", "fuenf": "fünf", "dreissig": "dreißig"}
        ),
        out_of=("von",),
        range_words=("bis",),
        comparisons=COMPARISONS | {"unter": "<", "weniger als": "<", "ueber": ">", "mehr als": ">"},
        per=words("/ pro"),
        units={"ie": "iu", "einheiten": "iu", "gramm": "g", "milligramm": "mg", "mikrogramm": "mcg"}
        | {"kilogramm": "kg", "sekunden": "s", "minuten": "min", "stunde": "h", "stunden": "h", "tag": "day"}
        | {"tage": "day", "woche": "week", "wochen": "week", "monate": "month", "jahre": "year"},
    ),
    endings="en n s e",
    spelt_out={"ä": "ae", "ö": "oe", "ü": "ue"},
)
