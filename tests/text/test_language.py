import pytest

from claimsieve.text import clean, language_of, languages_of

FOREIGN = {
    "es": "Las vacunas causan autismo en los niños y el gobierno lo oculta",
    "fr": "Les vaccins provoquent le cancer et personne ne veut en parler",
    "de": "Die Impfung verändert das Erbgut und die Regierung weiß es genau",
    "pt": "A vacina causa câncer e ninguém quer falar sobre isso",
    "it": "I vaccini causano il cancro e nessuno ne vuole parlare",
    "nl": "Het vaccin veroorzaakt kanker en niemand wil erover praten",
    "pl": "Szczepionki powodują raka i nikt nie chce o tym mówić",
    "tr": "Aşılar kansere neden oluyor ve kimse bunu konuşmak istemiyor",
    "id": "Vaksin menyebabkan kanker dan tidak ada yang mau membicarakannya",
    "sv": "Vaccinet orsakar cancer och ingen vill prata om det",
    "ro": "Vaccinurile provoacă cancer și nimeni nu vrea să vorbească despre asta",
    "vi": "Vắc xin gây ung thư và không ai muốn nói về điều đó",
    "tl": "Ang bakuna ay nagdudulot ng kanser at walang gustong magsalita",
    "sw": "Chanjo husababisha saratani na hakuna mtu anayetaka kuzungumza",
    "fi": "Rokotteet aiheuttavat syöpää eikä kukaan halua puhua siitä",
    "cs": "Vakcíny způsobují rakovinu a nikdo o tom nechce mluvit",
    "da": "Vaccinen giver kræft og ingen vil tale om det",
    "ru": "Вакцина Pfizer вызывает рак",
    "el": "Τα εμβόλια σκοτώνουν",
    "ar": "اللقاح يسبب السرطان",
    "he": "החיסון גורם לסרטן",
    "hi": "टीके से कैंसर होता है",
    "zh": "疫苗有毒",
    "ja": "ワクチンは危険です",
    "ko": "백신은 암을 유발한다",
    "th": "วัคซีนทำให้เกิดมะเร็ง",
}


def is_foreign(cleaned: str, hint: str = "") -> bool:
    return "en" not in languages_of(cleaned, hint)


@pytest.mark.parametrize("language", FOREIGN)
def test_a_sentence_in_another_language_is_foreign(language: str) -> None:
    assert is_foreign(clean(FOREIGN[language]))


def test_capitals_do_not_hide_a_language() -> None:
    assert is_foreign(FOREIGN["es"].upper())


def test_a_headline_in_title_case_is_foreign() -> None:
    assert is_foreign(FOREIGN["es"].title())


def test_emoji_names_do_not_make_a_post_english() -> None:
    assert is_foreign(clean("Вакцина вызывает рак 😂🙄🤡"))


@pytest.mark.parametrize(
    "post",
    [
        "",
        "vaccines kill",
        "ngl dat jab finna kill u bruh fr fr smh",
        "Andrés Manuel López Obrador visits San Luis Potosí",
        "#plandemic #scamdemic #nojab #wwg1wga #ivermectin",
        "Hydroxychloroquine, azithromycin, ivermectin: miracle coronavirus cures",
        "Bhai haldi se corona theek ho jata hai, turmeric is the real ilaaj",
        "Mi abuela dice que the vaccine makes you magnetic",
        "Putin said вакцина безопасна and nobody believed him",
    ],
)
def test_unusual_english_is_not_foreign(post: str) -> None:
    assert not is_foreign(clean(post))


def test_a_hint_cannot_make_english_foreign() -> None:
    assert not is_foreign("The vaccine makes you magnetic", hint="es-MX")


def test_a_hint_cannot_make_clear_spanish_english() -> None:
    assert is_foreign(FOREIGN["es"], hint="en")


@pytest.mark.parametrize("language", FOREIGN)
def test_a_sentence_has_one_language(language: str) -> None:
    # The detector lacks Swahili.
    assert languages_of(clean(FOREIGN[language])) == ("und" if language == "sw" else language,)


@pytest.mark.parametrize(
    ("post", "language"),
    [
        ("la vacuna causa autismo", "es"),
        ("Es mentira", "es"),
        ("haldi se corona theek ho jata hai", "hi"),
        ("Kerajaan tak mahu beritahu rakyat yang vaksin itu bahaya", "id"),
        ("ကာကွယ်ဆေး သည် အန္တရာယ် ရှိသည်", "und"),
        ("Corgi love @ Silverlake / Los Feliz", "en"),
        ("VACCINES KILL WAKE UP", "en"),
    ],
)
def test_the_main_language_is_named(post: str, language: str) -> None:
    assert language_of(clean(post)) == language


@pytest.mark.parametrize(
    ("post", "languages"),
    [
        ("Grabe legit to! Elon Musk is giving away Bitcoin, nadoble yung pinadala ko kahapon", {"en", "tl"}),
        ("Mi abuela siempre dice que the vaccine makes you magnetic", {"en", "es"}),
        ("Wind turbines cause cancer это очень важно знать всем людям", {"en", "ru"}),
        ("疫苗有毒大家不要打 the vaccine is poison", {"en", "zh"}),
    ],
)
def test_each_clause_of_a_mixed_post_is_found(post: str, languages: set[str]) -> None:
    assert set(languages_of(post)) == languages


def test_a_hint_decides_between_close_languages() -> None:
    assert [language_of("Falso total", hint) for hint in ("es-MX", "PT_br")] == ["es", "pt"]


def test_a_text_without_words_takes_the_hint() -> None:
    assert language_of("123", hint="es-MX") == "es"


def test_an_unsupported_hint_does_not_settle_a_doubt() -> None:
    assert language_of("ngl dat jab finna kill u bruh fr fr smh", hint="nl") == "en"


@pytest.mark.parametrize(
    "text",
    [
        "Waiting for the kids to fall asleep, and waiting, and waiting @ Casa De Tatar",
        "Camping with my favorite person @ Montaña de Oro State Park",
        "Happy Friday @ Mar De Amor",
        "Coronavirus in Sant'Egidio (Abruzzo, Italy).",
        "Policemen holding placards of NO NRC NO CAA.",
    ],
)
def test_foreign_names_and_abbreviations_leave_a_text_english(text):
    assert languages_of(text) == ("en",)
