"""The options that make up an analyst's question."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from claimsieve.types import Sentiment
from claimsieve_workbench.question import Question, keyword_groups

_PANEL = "The question"

Keywords = Annotated[
    list[str] | None,
    Option(
        "--keywords",
        "-k",
        metavar="WORD,WORD",
        help="Any of these. Repeat it for groups that must all match.",
        rich_help_panel=_PANEL,
    ),
]
Feeling = Annotated[
    Sentiment | None,
    Option(
        "--sentiment", case_sensitive=False, help="Of the whole post, or see --about.", rich_help_panel=_PANEL
    ),
]
About = Annotated[
    str,
    Option(
        metavar="TARGET", help="What the sentiment is towards.", show_default=False, rich_help_panel=_PANEL
    ),
]
AgreesWith = Annotated[
    list[str] | None,
    Option(metavar="CLAIM", help="A false claim. Repeat it for other wordings.", rich_help_panel=_PANEL),
]
DisagreesWith = Annotated[
    list[str] | None,
    Option(metavar="CLAIM", help="A true claim. Repeat it for other wordings.", rich_help_panel=_PANEL),
]
Threshold = Annotated[
    float | None, Option(help="The least score of a hit, from 0 to 1.", rich_help_panel=_PANEL)
]
Thorough = Annotated[
    bool, Option("--thorough", help="Judge every post, however far from the claim.", rich_help_panel=_PANEL)
]
SentimentModel = Annotated[
    str, Option(metavar="NAME", help="An installed model of sentiment.", show_default=False)
]


def asked(flags: Mapping[str, Any]) -> Question:
    """From a command's parameters, which have the names of the options above."""
    return Question(
        keywords=keyword_groups(flags["keywords"] or ()),
        sentiment=flags["sentiment"] and Sentiment(flags["sentiment"].lower()),
        about=flags["about"],
        agrees_with=tuple(flags["agrees_with"] or ()),
        disagrees_with=tuple(flags["disagrees_with"] or ()),
        threshold=flags["threshold"],
        thorough=flags["thorough"],
        sentiment_model=flags["sentiment_model"],
        stance_model=flags["model"] if flags["server"] else "",
    )
