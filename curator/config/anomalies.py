"""The `anomalies` section of a rule file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from curator.config.rule_spec import ConfigModel, ScalarTextList

Detector = Literal["iforest", "ocsvm", "lof", "knn", "mcd"]


def _parse_fraction(value: object) -> object:
    """Convert a percentage such as `5%` to a fraction, and pass other values through."""
    text = str(value).strip()
    return (
        float(text[:-1]) / 100
        if text.endswith("%") and text[:-1].strip().replace(".", "", 1).isdigit()
        else value
    )


class AnomalySettings(ConfigModel):
    """Settings of the checks that find outlying cells and rows."""

    detectors: Annotated[
        list[Detector], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    ] = Field(["iforest", "ocsvm"], description="The outlier detectors to run.")
    clusters: int = Field(
        8, ge=0, le=100, description="Clusters of the similar-sample check; 0 turns it off."
    )
    share: Annotated[
        float,
        Field(ge=0, le=0.5),
        BeforeValidator(_parse_fraction),
        WithJsonSchema({"type": ["string", "number"]}),
    ] = Field(
        0.05, description="The maximum fraction of rows that one method may flag, such as `5%`."
    )
    columns: ScalarTextList | None = Field(
        None, description="The descriptors; by default every measured column."
    )
    cells: bool = Field(True, description="Whether the cell finder runs.")
    on_fail: Literal["flag", "reject"] = Field(
        "flag", description="What happens to a row that a detector marks."
    )
