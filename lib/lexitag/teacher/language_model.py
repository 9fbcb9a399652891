"""A language model as a teacher, on any server that speaks OpenAI's protocol for chat completions."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError, StageFailed
from lexitag.teacher.lesson import Chunk, label_chunk
from lexitag.teacher.prompt import answer_format, entities_in, labelled_passage, passage_of
from lexitag.teacher.settings import TeacherSettings

log = logging.getLogger(__name__)

_TIMEOUT = 120
_RETRIES = 5
"""Of a request that times out or gets status 408, 409, 429 or 5xx. The library waits longer before each."""
_TRIES = 4
"""How often a sentence is sent if the answers are of no use. Its passage is halved each time."""
_MOST_FAILED_AT_FIRST = 3
_MOST_FAILED_IN_A_ROW = 20
"""Passages without any usable answer, before the first good one and after it."""
_LONGEST_ANSWER = 4096
_OPTIONS = {
    "temperature": ("temperature",),
    "response_format": ("response_format", "schema"),
    "max_completion_tokens": ("max_completion_tokens", "max_tokens", "context length"),
}
"""The parts of a request that some servers refuse, each with the words by which a refusal names it."""
_CHARACTERS_A_TOKEN = 4


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The parts of a response that are read. The library's own class takes any shape without a check."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None


class LanguageModel:
    """Sends passages from this process alone, so there is one limit on requests, and the key goes nowhere else."""

    def __init__(self, settings: TeacherSettings, opening: Sequence[Mapping[str, str]]) -> None:
        """`opening` are the messages before each passage."""
        assert settings.language_model
        self._server = settings.language_model
        self._opening = opening
        self._key = self._server.key()
        self._client = openai.OpenAI(
            base_url=self._server.url.rstrip("/").removesuffix("/chat/completions"),
            api_key=self._key or "none",
            timeout=settings.timeout or _TIMEOUT,
            max_retries=_RETRIES,
        )
        self._options: dict[str, Any] = {
            "temperature": 0,
            "response_format": answer_format(settings.types),
            "max_completion_tokens": _LONGEST_ANSWER,
        }
        self._lock = threading.Lock()
        self._has_answered = False
        self._failed_in_a_row = 0
        self._fault = ""
        self._stop: LexitagError | None = None
        self.used = Counter[str]()
        """The `requests` that were answered, and their `input tokens` and `output tokens` as the server counts them."""

    def forecast(self, passages: Sequence[Sequence[Sentence]]) -> str:
        """Say where these passages would go and what they would take, going by the answers so far if there are any."""
        opening = sum(len(message["content"]) for message in self._opening)
        tokens = f"{sum(opening + len(passage_of(each)) for each in passages) // _CHARACTERS_A_TOKEN:,} input tokens"
        if self.used["input tokens"]:
            share = len(passages) / self.used["requests"]
            tokens = " and ".join(
                f"{share * self.used[name]:,.0f} {name}" for name in ("input tokens", "output tokens")
            )
        where = f"{self._server.name} at {self._server.url}"
        examples = ". Each request holds checked sentences as examples" if len(self._opening) > 1 else ""
        return f"the text goes to {where}, in {len(passages):,} requests with about {tokens}{examples}"

    def label_all(self, passages: Sequence[Sequence[Sentence]]) -> Iterator[list[Chunk]]:
        """Yield the answers as they come. Requests go one at a time until the server has given a good one."""
        waiting = iter(passages)
        while not self._has_answered and (passage := next(waiting, None)):
            yield [label_chunk(self, passage)]
        with ThreadPool(self._server.concurrency) as pool:
            yield from filter(None, pool.imap_unordered(self._unless_stopped, waiting))
        if self._stop:
            raise self._stop

    def _unless_stopped(self, passage: Sequence[Sentence]) -> list[Chunk]:
        """An error is kept until the requests that are under way have been answered, since those are paid for."""
        try:
            return [] if self._stop else [label_chunk(self, passage)]
        except LexitagError as error:
            self._stop = self._stop or error
            return []

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence of one passage with its labels, or None where no answer was of use."""
        found = self._with_tries(sentences, _TRIES)
        self._has_answered = self._has_answered or any(found)
        self._failed_in_a_row = 0 if any(found) else self._failed_in_a_row + 1
        if self._failed_in_a_row >= (_MOST_FAILED_IN_A_ROW if self._has_answered else _MOST_FAILED_AT_FIRST):
            raise StageFailed(f"the language model failed on {self._failed_in_a_row} passages in a row: {self._fault}.")
        if None in found:
            log.warning("the language model failed on %d sentence(s): %s", found.count(None), self._fault)
        return found

    def _with_tries(self, sentences: Sequence[Sentence], tries: int) -> list[Sentence | None]:
        try:
            return [*labelled_passage(sentences, entities_in(self._answer(passage_of(sentences))))]
        except openai.APIError as error:  # the library has tried again already, if that could help
            self._fault = self._told(error)
            self._raise_if_hopeless(error)
            is_worth_halving = isinstance(error, openai.BadRequestError) and len(sentences) > 1
        except ValueError as error:
            self._fault = str(error)
            is_worth_halving = True
        if tries == 1 or not is_worth_halving:
            return [None] * len(sentences)
        middle = len(sentences) // 2
        halves = filter(None, (sentences[:middle], sentences[middle:]))
        return [each for half in halves for each in self._with_tries(half, tries - 1)]

    def _answer(self, passage: str) -> str:
        """The text of the answer to one request. An answer that is refused or unfinished raises ValueError."""
        messages: Any = [*self._opening, {"role": "user", "content": passage}]
        create = self._client.chat.completions.with_raw_response.create
        try:
            response = create(model=self._server.name, messages=messages, **self._options)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            named = [name for name in self._options if any(word in error.message for word in _OPTIONS[name])]
            if self._has_answered or not named:
                raise
            log.info("the server refuses %s, so the requests go without it", named[0])
            del self._options[named[0]]
            return self._answer(passage)
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            completion = _Completion()
        usage = completion.usage or _Usage()
        with self._lock:
            self.used["requests"] += 1
            self.used["input tokens"] += usage.prompt_tokens or 0
            self.used["output tokens"] += usage.completion_tokens or 0
        if not completion.choices:
            raise ValueError("the server's response holds no chat completion")
        choice = completion.choices[0]
        if choice.finish_reason == "length":
            raise ValueError("the answer was cut off")
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ValueError("the model refused to answer")
        return choice.message.content or ""

    def _raise_if_hopeless(self, error: openai.APIError) -> None:
        """Raise at a fault that no other passage would be spared."""
        status = getattr(error, "status_code", None)
        server = self._server
        if status == 401:  # its message may quote a part of the key
            fault = "the server refuses the key in" if self._key else "the server wants a key. Put it into"
            raise LexitagError(f"{fault} the environment variable {server.key_variable}.", server.url) from None
        is_first = not self._has_answered
        is_about_model = status in (400, 422) and "model" in self._fault.lower() and error.code != "content_filter"
        if status == 402 or (is_first and (status in (403, 404, 405) or is_about_model)):
            advice = f"Check the model's name, {server.name}, and the URL, which mostly ends in /v1."
            raise LexitagError(f"{self._fault}. {advice}" if is_first else f"{self._fault}.", server.url) from None
        if is_first and isinstance(error, openai.APIConnectionError):
            raise StageFailed(f"{self._fault}. Is the server running there?", server.url) from None

    def _told(self, error: openai.APIError) -> str:
        """The error on one line, without the key."""
        message = error.message.replace(self._key, "[the key]") if self._key else error.message
        return f"the request failed ({' '.join(message.split()).rstrip('.'):.300})"
