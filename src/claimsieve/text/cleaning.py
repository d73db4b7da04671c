"""The order of the cleaning steps. Each step opens with a cheap check, so ordinary posts skip most."""

from functools import lru_cache

from claimsieve.text.casing import undo_alternating_case
from claimsieve.text.characters import decode_entities, fold_characters
from claimsieve.text.emojis import emoji_names, name_emoji
from claimsieve.text.language import detector, language_of
from claimsieve.text.leet import read_stand_ins
from claimsieve.text.lexicon import romanised_hindi
from claimsieve.text.links import remove_links
from claimsieve.text.lookalikes import latin_twins, restore_letters
from claimsieve.text.markup import remove_markup
from claimsieve.text.mentions import drop_addressees
from claimsieve.text.spacing import close_dotted, close_spaced
from claimsieve.text.tags import TAG, spell_out_tags

_LONGEST_CACHED = 64


def clean(text: str) -> str:
    """The text as the models should read it: no links, markup or disguises, and one line per line."""
    if not text:
        return ""
    # Emoji go first because they are held together by characters that folding removes.
    text = fold_characters(name_emoji(decode_entities(remove_markup(text))))
    text = restore_letters(drop_addressees(remove_links(text)))
    language = _language_for_repairs(text)
    return "\n".join(filter(None, (_clean_line(line, language) for line in text.split("\n"))))


def warm_up() -> None:
    """Loads the tables that the first posts would otherwise wait for."""
    romanised_hindi()
    detector()
    emoji_names()
    latin_twins()


def _language_for_repairs(text: str) -> str:
    """Hashtags and handles are often in another language than the post, so they count only when alone."""
    untagged = TAG.sub(" ", text) if "#" in text or "@" in text else text
    return language_of(untagged if any(map(str.isalpha, untagged)) else text)


def _clean_line(line: str, language: str) -> str:
    tokens = [
        token
        if token.isalpha()
        else (_read_cached if len(token) <= _LONGEST_CACHED else _read)(token, language)
        for token in undo_alternating_case(close_spaced(line, language)).split()
    ]
    return " ".join(filter(None, tokens))


def _read(token: str, language: str) -> str:
    repaired = read_stand_ins(close_dotted(token, language), language)
    return " ".join(spell_out_tags(repaired, language).split())


_read_cached = lru_cache(maxsize=65_536)(_read)
