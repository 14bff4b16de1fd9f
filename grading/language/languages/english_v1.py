"""English, as version 1 of the guards reads it. Saved models rest on every word here, so none may change."""

import re
from functools import cache, lru_cache

from grading.language.definition import Affixes, Kind, Language, groups, phrases, words
from grading.language.normalising import normalise

_ENDINGS = "ies>y s> es> ied>y ed>e ed> ing>e ing> ence>ent ation>ate"
"""An ending and what replaces it, in the order that they are tried."""
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_OPPOSITE_AFFIXES = """hyper- hypo-; brady- tachy-; macro- micro-; ab- ad-; af- ef-; endo- exo-; pre- post-; in- ex-;
    intra- extra- inter-; sub- supra- epi-; over- under-; poly- oligo-; homo- hetero-; ante- retro-"""
_OTHER_AFFIXES = """infra- intra-; ante- anti-; pre- pro-; per- pre-; para- peri-;
    -ase -ose; -ate -ite -ide; -ane -ene -ine -one -yne; -ol -al; -cyte -cide; -tomy -stomy; -ia -ica"""


@cache
def _dictionary() -> frozenset[str]:
    """A modern list, and Webster's of 1934, which has more anatomy. Both ship inside their packages."""
    from english_words import get_english_words_set
    from spellchecker import SpellChecker

    return frozenset(SpellChecker().word_frequency.keys()) | get_english_words_set(["web2"], lower=True)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """Plurals, tenses and two noun endings only. A full stemmer would make hepatic and hepatitis one word."""
    for rule in _ENDINGS.split() if not word.endswith(("ss", "us", "is")) else ():
        ending, replacement = rule.split(">")
        base = word.removesuffix(ending) + replacement
        is_plural_term = ending == "s" and len(base) >= 6 and word not in _dictionary()
        if word.endswith(ending) and len(base) >= 4 and (base in _dictionary() or is_plural_term):
            return _stem(base) if ending == "s" else base
    return word


ENGLISH = Language(
    normalise=normalise,
    dictionary=_dictionary,
    stem=_stem,
    rewrites=[
        (re.compile(r"(?<=\w\w)'s\b|(?<=\w)'(?=[^\W\d])"), ""),
        (re.compile(r" \+ "), " & "),
        (re.compile("n't"), "nt"),
    ],
    # A hyphen is a sign before a number or at the end of a word, as in Rh-; anywhere else it only joins or parts.
    token=re.compile(
        r"""\d+(?:[.,:/]\d+)+|\w+|<=|>=|->|<-|(?<![\w)])-(?=\d|ve\b)|(?<=\w)-(?![\w-])|-$|[^\w\s"'!*_\[\]{}…—-]"""
    ),
    same={
        **dict.fromkeys(words("raised elevated increased ↑"), "high"),
        **dict.fromkeys(words("reduced decreased lowered ↓"), "low"),
        **{"->": "→", "<-": "←", "<=": "≤", ">=": "≥", "percent": "%"},
    },
    kinds={
        Kind.NEGATION: words(
            """no not never none neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent wont wouldnt
            shouldnt couldnt avoid avoiding avoided stop stopping stopped cease discontinue withhold withdraw hold omit
            except excluding exclude excluded excludes unlikely absent absence contraindicated unnecessary instead
            rather ruled wrong incorrect false non nil doubt opposite hardly"""
        ),
        Kind.HEDGE: words(
            "maybe perhaps possibly possible either might could unsure guess versus vs query ?"
        ),
        Kind.BREAK: words(", ; : . ( ) and & with plus but while whereas or /"),
        Kind.LINK: words(
            "then before to into towards onto than → followed preceding prior after following from ←"
        ),
        Kind.FREQUENCY: words(
            """hourly daily nightly weekly fortnightly monthly yearly annually once twice thrice od bd bid tds tid
            qds qid qd prn stat alternate"""
        ),
        Kind.ROUTE: words(
            """oral po intravenous intramuscular im subcutaneous sc sublingual rectal pr topical inhaled nebulised
            intrathecal intranasal transdermal intraosseous intradermal epidural buccal"""
        ),
        Kind.SIDE: words("left right bilateral unilateral ipsilateral contralateral"),
        Kind.DIRECTION: words("high low normal positive negative more less increase decrease"),
    },
    fillers=words(
        """a an the this that these those it its they them their he she his her him we us our you your i me my
        is are was were be been being am has have had having do does did will would shall should must can
        of in on at by for as so which who whom what there here also very just simply basically obviously clearly
        because since due answer called known patient patients please some own such s"""
    ),
    fillers_unless_before={"could": "be"},
    # "Give aspirin" and "aspirin" say the same.
    optional=words(
        """give given giving start started starting begin commence administer prescribe perform order use using
        treat treatment diagnosis likely most probable probably think believe need needs needed get take
        want wanted based any themselves ourselves"""
    ),
    # Hepatitis A, protein S, severe AS: these fillers count at the end of a clause, and in these phrases.
    labels=words("a i s as us at in on am me"),
    label_phrases={("a", verb) for verb in words("is are was were has have had does did will would can")},
    # "Type i", "factor x": after these words, a letter is a label or a numeral.
    labelled=words(
        """type class stage grade factor nerve cn mobitz phase group vitamin hepatitis influenza haemophilia lead
        complex collagen angiotensin option protein troponin"""
    ),
    # "Inhibited by" says the reverse of "inhibits".
    passives=[("ed", "by")],
    negating_phrases=phrases("anything but; everything but; all but; other than; apart from; far from"),
    negating_prefixes=words("a an un non in im ir anti dys dis de ab"),
    alternatives=words("or /"),
    backward_links=words("after following from ←"),
    # "After a, b" orders two clauses, but "from a, b" does not.
    place_links=words("from to"),
    opposites=groups(
        """high low normal; positive negative; more less fewer; increase decrease; acute chronic;
        anterior posterior middle; medial lateral; proximal distal; superior inferior; upper lower; primary secondary;
        benign malignant; systolic diastolic; artery vein; arterial venous; dominant recessive; direct indirect;
        open closed; early late; start stop; acidosis alkalosis; metabolic respiratory; motor sensory; male female;
        flexion extension; agonist antagonist; inspiration expiration; internal external; small large; alpha beta;
        ascending descending; dorsal ventral; superficial deep; central peripheral; inhibit stimulate activate;
        same different; series parallel"""
    ),
    affixes=[Affixes(group, are_opposites=True) for group in groups(_OPPOSITE_AFFIXES)]
    + [Affixes(group, are_opposites=False) for group in groups(_OTHER_AFFIXES)],
    numbers={
        word: str(value)
        for names in (
            "one two three four five six seven eight nine ten eleven twelve",
            "i ii iii iv v vi vii viii ix x xi xii",
        )
        for value, word in enumerate(names.split(), start=1)
    }
    | {"zero": "0"},
    ordinals={
        word: f"{value}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(value, 'th') }"
        for value, word in enumerate(_ORDINALS.split(), start=1)
    },
    number_word=re.compile(
        r"[ivx]+|three|seven|eight|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?"
        r"|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|(?:hundred|thousand|[mb]illion|trillion)(?:th)?"
        r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|twice|thrice|minus"
    ),
    # Its groups are the word before, the gap and the numeral.
    roman_numeral=re.compile(r"(\w+)?([ -]|^)\b(i|iv|v|x)\b(?!-?ray)"),
    units={
        **{"milligram": "mg", "microgram": "microgram", "gram": "g", "kilogram": "kg"},
        **{"litre": "l", "millilitre": "ml", "millimole": "mmol", "volt": "v", "volts": "v"},
        **{"min": "minute", "mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour"},
        **{
            unit: unit
            for unit in words("mg g kg l ml dl mmol mol meq ng mcg μg iu mmhg kpa cm mm m % bpm j v")
        },
        **{
            unit + s: unit for unit in words("unit second minute hour day week month year") for s in ("", "s")
        },
    },
    per=words("/ per"),
    not_units=phrases("second degree"),
    keyboard=("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    sound_alikes=("aeiouy", "ckq", "csz", "fv", "gj", "dt"),
    respellings=[
        (re.compile(old), new) for old, new in [("ph", "f"), ("c?k|c", "k"), ("z", "s"), (r"(.)\1", r"\1")]
    ],
    # "Mecrocytic" could be meant for macrocytic or microcytic.
    vowel_matters_before=("cro",),
)
