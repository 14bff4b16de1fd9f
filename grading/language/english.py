"""English words with a part to play in the guards.

The lists name a difference and make harmless words ignorable. Safety does not rest on them: a word that is in
no list is taken as meaningful, and needs the support of a credited reference.
"""

from enum import StrEnum


class Kind(StrEnum):
    WORD = "word"
    NUMBER = "number"
    FREQUENCY = "frequency"
    ROUTE = "route"
    SIDE = "side"
    SIGN = "sign"
    DIRECTION = "direction"
    NEGATION = "negation"
    HEDGE = "hedge"
    LINK = "link"
    """Orders what stands either side of it."""
    BREAK = "break"
    """Ends a clause or an entry in a list."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[frozenset[str]]:
    return [_words(group) for group in text.split(";")]


FILLERS = _words(
    """a an the this that these those it its they them their he she his her him we us our you your i me my
    is are was were be been being am has have had having do does did will would shall should must can
    of in on at by for as so which who whom what there here also very just simply basically obviously clearly
    because since due answer called known patient patients please some own such s"""
)
LABELS = _words("a i s as us at in on am me")
"""Fillers that are something else at the end of a clause: hepatitis A, protein S, severe AS."""
VERBS = _words("is are was were has have had does did will would can")
SOFT = _words(
    """give given giving start started starting begin commence administer prescribe perform order use using
    treat treatment diagnosis likely most probable probably think believe need needs needed get take
    want wanted based any themselves ourselves"""
)
"""They add nothing to an answer, so need no support. But where a reference has one, it is not required."""

NEGATIONS = _words(
    """no not never none neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent wont wouldnt
    shouldnt couldnt avoid avoiding avoided stop stopping stopped cease discontinue withhold withdraw hold omit
    except excluding exclude excluded excludes unlikely absent absence contraindicated unnecessary instead rather
    ruled wrong incorrect false non nil doubt opposite hardly"""
)
NEGATING_PHRASES = frozenset(
    tuple(phrase.split())
    for phrase in ("anything but", "everything but", "all but", "other than", "apart from", "far from")
)
HEDGES = _words("maybe perhaps possibly possible either might could unsure guess versus vs query ?")
ALTERNATIVES = _words("or /")
BREAKS = _words(", ; : . ( ) and & with plus but while whereas") | ALTERNATIVES
FORWARD_LINKS = _words("then before to into towards onto than → followed preceding prior")
BACKWARD_LINKS = _words("after following from ←")

CLASSES = {
    Kind.FREQUENCY: _words(
        """hourly daily nightly weekly fortnightly monthly yearly annually once twice thrice od bd bid tds tid
        qds qid qd prn stat alternate"""
    ),
    Kind.ROUTE: _words(
        """oral po intravenous intramuscular im subcutaneous sc sublingual rectal pr topical inhaled nebulised
        intrathecal intranasal transdermal intraosseous intradermal epidural buccal"""
    ),
    Kind.SIDE: _words("left right bilateral unilateral ipsilateral contralateral"),
    Kind.DIRECTION: _words("high low normal positive negative more less increase decrease"),
}
SAME = {
    **dict.fromkeys(_words("raised elevated increased ↑"), "high"),
    **dict.fromkeys(_words("reduced decreased lowered ↓"), "low"),
    **{"->": "→", "<-": "←", "<=": "≤", ">=": "≥", "percent": "%"},
}

OPPOSITES = _groups(
    """high low normal; positive negative; more less fewer; increase decrease; acute chronic;
    anterior posterior middle; medial lateral; proximal distal; superior inferior; upper lower; primary secondary;
    benign malignant; systolic diastolic; artery vein; arterial venous; dominant recessive; direct indirect;
    open closed; early late; start stop; acidosis alkalosis; metabolic respiratory; motor sensory; male female;
    flexion extension; agonist antagonist; inspiration expiration; internal external; small large; alpha beta;
    ascending descending; dorsal ventral; superficial deep; central peripheral; inhibit stimulate activate;
    same different; series parallel"""
)
OPPOSED_PREFIXES = _groups(
    """hyper hypo; brady tachy; macro micro; ab ad; af ef; endo exo; intra extra inter; pre post;
    in ex; sub supra epi; over under; poly oligo; homo hetero; ante retro"""
)
NEGATING_PREFIXES = ("a", "an", "un", "non", "in", "im", "ir", "anti", "dys", "dis", "de", "ab")

UNITS = {
    "milligram": "mg",
    "microgram": "microgram",
    "gram": "g",
    "kilogram": "kg",
    "litre": "l",
    "millilitre": "ml",
    "millimole": "mmol",
    **{unit: unit for unit in _words("mg g kg l ml dl mmol mol meq ng mcg μg iu mmhg kpa cm mm m % bpm j v")},
    **{
        name: unit
        for unit in _words("unit second minute hour day week month year")
        for name in (unit, f"{unit}s")
    },
    **{
        "min": "minute",
        "mins": "minute",
        "h": "hour",
        "hr": "hour",
        "hrs": "hour",
        "volt": "v",
        "volts": "v",
    },
}
NUMBERS = {
    word: str(value)
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "i ii iii iv v vi vii viii ix x xi xii",
    )
    for value, word in enumerate(words.split(), start=1)
} | {"zero": "0"}
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {
    word: f"{value}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(value, 'th') }"
    for value, word in enumerate(_ORDINAL_WORDS.split(), start=1)
}
LABELLED = _words(
    """type class stage grade factor nerve cn mobitz phase group vitamin hepatitis influenza haemophilia lead
    complex collagen angiotensin option protein troponin"""
)
"""After one of these, "a", "i", "iv", "v" and "x" are a label or a numeral, not a word."""
