"""The [teacher] section of a project file."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, model_validator

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.settings import Settings
from lexitag.training.settings import Training

RECOMMENDED_ENCODER = "FacebookAI/xlm-roberta-base"
KINDS = ("model", "function", "language_model", "names")
"""The settings that each name a teacher."""
_LONGEST_LABEL = 50
_USUAL_KEY = "OPENAI_API_KEY"


class LanguageModelSettings(Settings):
    url: str = Field(description="The address of a server of OpenAI's protocol, such as http://localhost:8000/v1.")
    name: str = Field(min_length=1, description="The model's name on that server.")
    key_variable: str = Field(_USUAL_KEY, description="The environment variable that holds the key, if one is needed.")
    concurrency: int = Field(8, ge=1, le=1000, description="The most requests at a time.")
    examples: int = Field(
        8, ge=0, description="How many checked sentences that teach are sent as examples, with every request."
    )

    @model_validator(mode="after")
    def _holds_no_key(self) -> Self:
        """A fault that a validator of the whole section finds is told without the value."""
        if not re.fullmatch(r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#]*)?", self.url):
            raise ValueError("write url as http://localhost:8000/v1, with no password or key. Those go in key_variable")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise ValueError("key_variable is the name of an environment variable, in capitals, and not the key itself")
        return self

    def key(self) -> str:
        """The key from the environment. Only the usual variable may be unset, since a local server needs none."""
        key = os.environ.get(self.key_variable, "").strip()
        if not re.fullmatch(r"[!-~]*" if self.key_variable == _USUAL_KEY else r"[!-~]+", key):
            raise LexitagError(f"the environment variable {self.key_variable} holds no key for the language model.")
        return key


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
        description="A Python function, as module:name. It takes a list of texts, and gives for "
        "each a list of (start, end, label) or of (words, label).",
    )
    modules: str | None = Field(
        None, description="The folder of the function's module, if it is neither installed nor beside the project file."
    )
    language_model: LanguageModelSettings | None = Field(
        None, description="A chat model on a server, which is asked for the described types."
    )
    types: dict[str, str] = Field(
        {},
        description='What the language model is asked for: { DRUG = "a medicine" }. Without one, the only types that '
        "the function may give.",
    )
    names: Path | None = Field(
        None, description="A list of names and their types: text with tabs, CSV or an .xlsx workbook."
    )
    timeout: float | None = Field(
        None, gt=0, description="Seconds to wait for one answer. By default 120 for a server, and 900 for a function."
    )
    tokens: int = Field(300_000, ge=1, description="The teacher labels at most this many tokens of the raw text.")
    label_map: dict[str, str] = Field({}, description='Types of the teacher to rename or drop: { MISC = "O" }.')
    vectors: bool = Field(
        True, description="The student inherits vectors from the model, unless vectors.pretrained is set."
    )
    epochs: float | None = Field(
        None, gt=0, description="Passes of fine-tuning. By default it goes on until dev F1 stops rising."
    )
    precision: Literal["auto", "bfloat16", "int8", "float32"] = Field(
        "auto",
        description="The model's arithmetic. By default bfloat16 where the processor has it. Elsewhere it trains in "
        "float32, and labels in int8 if that gives nearly the same labels.",
    )
    cache: str | Literal[False] | None = Field(
        None,
        description="The folder in which `train` keeps the teacher and its labels: by default in the user's cache, "
        "and with false nowhere. A project takes over the labels of the folder that it names, and writes none there.",
    )

    @model_validator(mode="after")
    def _all_is_used(self) -> Self:
        if self.model_fields_set and not self.is_set:
            raise ValueError("name the teacher, with model, function, language_model or names")
        if self.language_model and not self.types:
            raise ValueError('describe each type for the language model, as in teacher.types.DRUG = "a medicine"')
        if (self.types or self.timeout) and not self.may_send_text:
            raise ValueError("types and timeout are for a language model or a function")
        if len(set(map(str.casefold, self.types))) < len(self.types) or len(self.types) > limits.ENTITY_TYPES:
            raise ValueError(f"give at most {limits.ENTITY_TYPES} types, which differ in more than their letter case")
        for name, description in self.types.items():
            if not is_label(name) or name != name.strip() or name == "O" or not description.strip():
                raise ValueError(f"the type {name!r} needs a short name other than O, and a description")
        return self

    @field_serializer("function")
    def _function_name(self, function: Any) -> str | None:
        return self.function_name

    @property
    def is_set(self) -> bool:
        return any(getattr(self, kind) for kind in KINDS)

    @property
    def members(self) -> dict[str, Self]:
        """For each teacher, by its kind, the settings that name it alone."""
        alone = dict.fromkeys(KINDS)
        given = {kind: getattr(self, kind) for kind in KINDS}
        return {kind: self.model_copy(update=alone | {kind: own}) for kind, own in given.items() if own}

    @property
    def is_only_a_list(self) -> bool:
        return list(self.members) == ["names"]

    @property
    def may_send_text(self) -> bool:
        """Whether a teacher may send what it is asked to another machine."""
        return bool(self.function or self.language_model)

    @property
    def described_types(self) -> list[str]:
        """The names of `types` once `label_map` has renamed or dropped them."""
        renamed = {old.casefold(): new for old, new in self.label_map.items()}
        return [new for name in self.types if (new := renamed.get(name.casefold(), name)) != "O"]

    @property
    def function_name(self) -> str | None:
        if not callable(self.function):
            return self.function
        function = self.function.func if isinstance(self.function, partial) else self.function
        named: Any = function if hasattr(function, "__qualname__") else type(function)
        return f"{named.__module__}:{named.__qualname__}"


def is_label(label: Any) -> bool:
    """Whether a teacher's answer can be the name of a type."""
    return isinstance(label, str) and label.isprintable() and 0 < len(label.strip()) <= _LONGEST_LABEL


def teacher_key(teacher: Any) -> str:
    """The setting that `--teacher` stands for. A name with a colon is a function, unless it is a URL or a folder."""
    if callable(teacher):
        return "teacher.function"
    if "://" in teacher or re.match(r"[\w.-]+:\d", teacher):
        return "teacher.language_model.url"
    return "teacher.function" if ":" in teacher and not Path(teacher).exists() else "teacher.model"


class TrainingWithTeacher(Training):
    """All the sections that `lexitag train` takes."""

    teacher: TeacherSettings = TeacherSettings()

    @property
    def inherits_vectors(self) -> bool:
        return bool(self.teacher.model) and self.teacher.vectors and not self.vectors.pretrained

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
