"""The [teacher] section of a project file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, model_validator

from lexitag.settings import Settings
from lexitag.training.settings import Training

RECOMMENDED_ENCODER = "FacebookAI/xlm-roberta-base"


class TeacherSettings(Settings):
    model: str | None = Field(
        None,
        min_length=1,
        description=f"A Hugging Face name or a folder. An encoder, such as {RECOMMENDED_ENCODER}, is fine-tuned on "
        "your labels. A model with a token-classification head, such as dslim/bert-base-NER, is used as it is. "
        "NAME@REVISION pins a revision.",
    )
    function: str | Callable[[list[str]], Any] | None = Field(
        None,
        description="A Python function, as module:name, in place of a model. It takes a list of texts, and gives for "
        "each a list of (start, end, label) or of (words, label).",
    )
    modules: str | None = Field(
        None, description="The folder of the function's module, if it is neither installed nor beside the project file."
    )
    names: Path | None = Field(
        None, description="A list of names, in place of a model: one a line, each with a tab and its type."
    )
    tokens: int = Field(300_000, ge=1, description="The teacher labels at most this many tokens of the raw text.")
    label_map: dict[str, str] = Field({}, description='Types of the teacher to rename or drop: { MISC = "O" }.')
    epochs: float | None = Field(
        None, gt=0, description="Passes of fine-tuning. By default it goes on until dev F1 stops rising."
    )
    precision: Literal["auto", "bfloat16", "int8", "float32"] = Field(
        "auto",
        description="The model's arithmetic. By default bfloat16 where the processor has it. Elsewhere it trains in "
        "float32, and labels in int8 if that gives nearly the same labels.",
    )
    cache: str | None = Field(
        None,
        description="For `train`: a folder that keeps the fine-tuned teacher and its labels, so that a second run "
        "labels only what is new. A project keeps them in its workspace.",
    )

    @model_validator(mode="after")
    def _one_teacher(self) -> Self:
        if sum(map(bool, (self.model, self.function, self.names))) > 1:
            raise ValueError("give only one of model, function and names")
        if self.model_fields_set and not self.is_set:
            raise ValueError("name the teacher, with model, function or names")
        return self

    @field_serializer("function")
    def _function_name(self, function: Any) -> str | None:
        return self.function_name

    @property
    def is_set(self) -> bool:
        return bool(self.model or self.function or self.names)

    @property
    def function_name(self) -> str | None:
        if not callable(self.function):
            return self.function
        named: Any = self.function if hasattr(self.function, "__qualname__") else type(self.function)
        return f"{named.__module__}:{named.__qualname__}"


def teacher_key(teacher: Any) -> str:
    """The setting that `--teacher` stands for. A name with a colon is a function, unless a folder has that name."""
    is_function = callable(teacher) or (":" in teacher and not Path(teacher).exists())
    return "teacher.function" if is_function else "teacher.model"


class TrainingWithTeacher(Training):
    """All the sections that `lexitag train` takes."""

    teacher: TeacherSettings = TeacherSettings()

    def with_teacher_map(self, label_map: Mapping[str, str]) -> Self:
        """The settings with these types of the teacher renamed or dropped too."""
        if not label_map or not self.teacher.is_set:
            return self
        teacher = self.teacher.model_copy(update={"label_map": {**label_map, **self.teacher.label_map}})
        return self.model_copy(update={"teacher": teacher})

    @model_validator(mode="after")
    def _student_is_a_crf(self) -> Self:
        if self.teacher.is_set and (self.model.kind != "crf" or self.crf.engine != "compiled"):
            raise ValueError("only the kind crf, with its default engine, can learn from a teacher")
        return self
