"""French. Its words are listed with and without their accents."""

import re
from dataclasses import replace

from grading.language.definition import Kind, words
from grading.language.languages.shared import BASE, COMPARISONS, patterns, with_dictionary, with_signs

_ARTICLES = words("le la les un une ce cet cette ces")

FRENCH = with_dictionary(
    replace(
        BASE,
        code="fr",
        name="French",
        rewrites=patterns({r"\b([ldnc])'(?=\w)": r"\1e ", r"\bpeut-[eê]tre\b": "peutetre"}),
        kinds=with_signs(
            {
                Kind.NEGATION: "ne pas non jamais ni rien sans aucun aucune",
                Kind.HEDGE: "peutetre pourrait eventuellement soit",
                Kind.BREAK: "et ou",
                Kind.LINK: "puis ensuite avant apres après vers de du des",
                Kind.SIDE: "gauche droit droite bilateral bilaterale",
            }
        ),
        articles=_ARTICLES,
        distinct_fillers=words("en dans par pour avec"),
        fillers=_ARTICLES
        | words("je il elle ils elles on est sont etait ont son sa ses en dans par pour avec"),
        optional=words("donner administrer prescrire debuter commencer"),
        labelled=words("type grade stade classe facteur vitamine hepatite"),
        negating_prefixes=words("a an in im anti dys"),
        alternatives=words("ou /"),
        backward_links=words("apres après de du des ←"),
        place_links=words("vers de du des"),
        contrast=words("pas non"),
        asks_for_order=re.compile(r"\b(ordre|s[eé]quence|classez|abord|puis|[eé]tapes?|de\b.+\b(vers|à))\b"),
        keyboard=("azertyuiop", "qsdfghjklm", "wxcvbn"),
        thousands_marks=". ",
        number_phrases=patterns({r"\bune douzaine\b": "12", r"\bun quart\b": "1/4", r"\bpour ?cent\b": "%"}),
        out_of=("sur",),
        range_words=("à", "a"),
        comparisons=COMPARISONS | {"moins de": "<", "plus de": ">", "au moins": "≥"},
        per=words("/ par"),
        units={"ui": "iu", "unites": "iu", "secondes": "s", "heure": "h", "heures": "h", "jour": "day"}
        | {
            "jours": "day",
            "semaine": "week",
            "semaines": "week",
            "mois": "month",
            "an": "year",
            "ans": "year",
        },
    ),
    endings="s x",
)
