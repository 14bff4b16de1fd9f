"""The languages that each version of the guards reads, and the one that a model uses."""

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.language.definition import Language
from grading.language.english import ENGLISH
from grading.language.lexicon import Lexicon, shipped
from grading.values.settings import Settings

LANGUAGES = {
    1: {"en": ENGLISH},
}


def language_for(settings: Settings) -> Language:
    version = settings.guards_version
    if version not in LANGUAGES or settings.language not in LANGUAGES[version]:
        raise UserError(
            f"This model needs version {version} of the guards for the language {quote(settings.language)}, "
            "which this Second Marker does not have. Update Second Marker, or train a new model."
        )
    return LANGUAGES[version][settings.language]


def lexicon_for(settings: Settings) -> Lexicon:
    """The lexicon that a model with these settings reads by, which carries the model's language."""
    entries = shipped() if settings.lexicon is None else settings.lexicon
    return Lexicon(entries, language_for(settings))
