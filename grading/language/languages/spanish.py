"""Spanish. Its words are listed with and without their accents."""

import re
from dataclasses import replace

from grading.language.definition import Kind, words
from grading.language.languages.shared import BASE, COMPARISONS, patterns, with_dictionary, with_signs

_ARTICLES = words("el la los las un una unos unas")

SPANISH = with_dictionary(
    replace(
        BASE,
        code="es",
        name="Spanish",
        rewrites=patterns({"¡": "", "¿": "?"}),
        kinds=with_signs(
            {
                Kind.NEGATION: "no ni nunca jamas jamás nada sin ningun ningún ninguna ninguno tampoco",
                Kind.HEDGE: "quiza quizá quizas quizás podria podría posiblemente",
                Kind.BREAK: "y o u",
                Kind.LINK: "luego antes despues después tras hacia hasta desde de del",
                Kind.SIDE: "izquierdo izquierda derecho derecha bilateral",
            }
        ),
        articles=_ARTICLES,
        distinct_fillers=words("en por para con"),
        fillers=_ARTICLES | words("yo ella ellos se es son era esta está ha han su sus en por para con"),
        optional=words("dar administrar prescribir iniciar comenzar"),
        labelled=words("tipo grado estadio clase factor vitamina hepatitis"),
        negating_prefixes=words("a an in im anti dis des"),
        alternatives=words("o u /"),
        backward_links=words("despues después tras desde de del ←"),
        place_links=words("hacia hasta desde de del"),
        contrast=words("no"),
        asks_for_order=re.compile(
            r"\b(orden|ordene|secuencia|primero|luego|pasos?|(de|desde)\b.+\b(hacia|hasta|a))\b"
        ),
        thousands_marks=". ",
        number_phrases=patterns({r"\buna docena\b": "12", r"\bun cuarto\b": "1/4", r"\bpor ciento\b": "%"}),
        out_of=("de cada", "en"),
        range_words=("a",),
        comparisons=COMPARISONS | {"menos de": "<", "mas de": ">", "más de": ">", "al menos": "≥"},
        per=words("/ por"),
        units={"ui": "iu", "unidades": "iu", "gramos": "g", "miligramos": "mg", "microgramos": "mcg"}
        | {"litros": "l", "mililitros": "ml", "segundos": "s", "minutos": "min", "hora": "h", "horas": "h"}
        | {
            "dia": "day",
            "día": "day",
            "dias": "day",
            "días": "day",
            "semanas": "week",
            "meses": "month",
            "años": "year",
        },
    ),
    endings="es s",
)
