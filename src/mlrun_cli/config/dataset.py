"""The `dataset` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from mlrun_cli.config.values import Names, Params, Section, Typed, Whole, problem_at

ColumnType = Literal["number", "category", "text", "date", "set"]
SOURCES = ("path", "builtin", "generate", "openml", "images")


class Generator(Section):
    name: str = Field(description="A scikit-learn `make_*` function, less the `make_`.")
    params: Params = Field({}, description="Its arguments.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class DatasetConfig(Section):
    path: str | None = Field(None, description="A table: a file or a URL.")
    sha256: str | None = Field(None, description="The checksum that the file must have.")
    builtin: str | None = Field(None, description="A set shipped with scikit-learn, like `iris`.")
    generate: Generator | None = Field(None, description="Synthetic data.")
    openml: str | None = Field(None, description="An OpenML dataset's name or number.")
    images: str | None = Field(None, description="A folder with one folder of images a class.")

    target: Names = Field([], description="The column to predict, or a list of them.")
    features: Names = Field([], description="The input columns. Default: all without a role.")
    drop: Names = Field([], description="Columns to leave out.")
    id: str | None = Field(None, description="A column that names rows. Copied to predictions.")
    group: str | None = Field(None, description="Rows that share this value are never split.")
    time: str | None = Field(None, description="Models train on earlier rows only.")
    weight: str | None = Field(None, description="Row weights, for fitting and for scoring.")
    positive_class: str | None = Field(
        None, description="Of two classes. Default: 1, true or yes, else the rarer."
    )
    test_path: str | None = Field(None, description="A separate table of test rows.")
    rows: Whole | None = Field(None, gt=0, description="Use the first N rows.")

    columns: Names = Field([], description="Column names for a file without a header.")
    types: dict[str, ColumnType] = Field({}, description="Column types, where the guess is wrong.")
    missing: Names = Field([], description="More markers of a missing value, like `-999`.")
    separator: str | None = Field(None, description="The text between cells. Default: detected.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_order: Literal["day_first", "month_first"] | None = Field(
        None, description="Settles dates like 01/02/2024."
    )
    encoding: str | None = Field(None, description="The text encoding. Default: detected.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")

    image_size: Annotated[tuple[PositiveInt, PositiveInt] | None, Typed] = Field(
        None, description="`[width, height]` to resize images to. Default: their own, if all agree."
    )
    embedding: str | None = Field(
        None, description="Image features from a ResNet: `microsoft/resnet-50` or a model folder."
    )

    derive: dict[str, str] = Field({}, description="New columns by arithmetic on others.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [source for source in SOURCES if getattr(self, source) is not None]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of {', '.join(SOURCES)}{found}.")
        for key in ("image_size", "embedding"):
            if getattr(self, key) and not self.images:
                raise problem_at(key, "applies only to dataset.images.")
        if self.image_size and self.embedding:
            raise problem_at("image_size", "does not go with embedding, which sets its own size.")
        return self
