"""One request in the OpenAI chat protocol, as llama.cpp, Ollama, LM Studio and vLLM serve it."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo.scorers._llm import KEY_VARIABLE, Address, seconds_for_a_reply
from konkyo.scorers._llm.prompts import Completion, Request, Token

_RETRIES = 3
_SECONDS_TO_CONNECT = 10
_ALTERNATIVES = 10
"""vLLM and Ollama give at most 20."""
_SHORT_OF_CONTEXT = re.compile(
    r"context[ _](length|size|window)|context (the )?overflow|maximum model length|max_tokens.* too large", re.I
)
_REFUSAL_OF = {"logprobs": "logprobs", "response_format": "response_format", "reasoning_effort": "reasoning|think"}
_TOKENS_TO_THINK = 3000
_OPENING_TOKENS = 32
"""Stored identities depend on it, so it never changes."""
_LONGEST_COMPLAINT = 300
_SMALLEST_CONTEXT = 500
_MOST_BYTES_A_TOKEN = 8
_SPARE_WORDS = 8


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: object = None

    @property
    def thoughts(self) -> str:
        return self.reasoning_content or (self.reasoning if isinstance(self.reasoning, str) else "")

    @property
    def reply(self) -> str:
        """The reply. LM Studio may apply the schema to the thoughts, but a draft among other thoughts is none."""
        if not (self.content or "").strip():
            with suppress(ValueError, RecursionError):
                if isinstance(json.loads(self.thoughts), dict):
                    return self.thoughts
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int | None = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def _complaint_in(content: bytes) -> str | None:
    """The text of a body's `error`, be that an object with a message or, as from LM Studio, the text itself."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if error := json.loads(content)["error"]:
            return str(error.get("message") or error if isinstance(error, dict) else error)
    return None


def _messages(instructions: str, answer: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": answer}]


def _is_all_thought(choice: _Choice) -> bool:
    """Whether the tokens ran out in thinking. Thoughts have a field of their own, or stand in the text."""
    text = choice.message.reply.strip()
    return choice.finish_reason == "length" and (not text or (text.startswith("<think>") and "</think>" not in text))


class Client:
    def __init__(self, address: Address) -> None:
        address.require()
        self._address, self._seconds = address, seconds_for_a_reply()
        self._key, self._refused = os.environ.get(KEY_VARIABLE, "").strip(), set[tuple[str, str]]()
        self._must_think = False
        self._fitted = (0, 0)
        """The bytes and tokens of the last request that was shown to fit the server's context."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(
                tr("{key_variable} holds a character that no key has. Copy the key again.", key_variable=KEY_VARIABLE)
            )
        self._client = openai.OpenAI(
            base_url=address.url,
            # Left out, these would be taken from the user's settings for another service.
            api_key=self._key or "none",
            organization="",
            project="",
            default_headers={"Authorization": f"Bearer {self._key or 'none'}"},
            timeout=openai.Timeout(self._seconds, connect=_SECONDS_TO_CONNECT),
            max_retries=_RETRIES,
            # A proxy or a redirection would take the answers to a machine that the user has not named.
            http_client=openai.DefaultHttpxClient(trust_env=False, follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    def opening_words(self, question: str) -> str:
        """Return how the model begins its answer to a question that holds nothing of the user's."""
        body = self._post([{"role": "user", "content": question}], _OPENING_TOKENS, {}, ("none", "low"))
        return body.choices[0].message.thoughts + (body.choices[0].message.content or "") if body else ""

    def complete(self, request: Request) -> Completion | None:
        """Ask for one answer's marks. None where the request is too long for the server."""
        schema = {"name": "marks", "strict": True, "schema": request.schema}
        wishes: dict[str, dict[str, Any]] = {
            "logprobs": {"logprobs": True, "top_logprobs": _ALTERNATIVES},
            "response_format": {"response_format": {"type": "json_schema", "json_schema": schema}},
        }
        # Ollama's models think unless the request says otherwise. gpt-oss thinks whatever it says, but can be brief.
        may_think = self._must_think
        most_tokens, efforts = request.most_tokens + _TOKENS_TO_THINK * may_think, ("none", "low")[may_think:]
        body = self._post(_messages(request.instructions, request.answer), most_tokens, wishes, efforts)
        if body is None or self._ran_out_of_context(request, most_tokens, efforts, body):
            return None
        choice = body.choices[0]
        if _is_all_thought(choice) and not may_think:
            self._must_think = True
            return self.complete(request)
        tokens = (choice.logprobs and choice.logprobs.content) or []
        return Completion(choice.message.reply, tokens, _is_all_thought(choice))

    def _ran_out_of_context(self, request: Request, most_tokens: int, efforts: tuple[str, ...], body: _Body) -> bool:
        """Tell whether the context was too small, by the counts of tokens, since no server says so.

        llama.cpp ends its reply early. Ollama drops the front of the prompt, where the rubric is: before it reads, or
        when its reply fills the context. So the longest requests are sent again with a word added for each token of
        the reply. If the server's count does not grow by that much, it has reached its limit.
        """
        if body.usage is None:
            return False
        size = len((request.instructions + request.answer).encode())
        read, written = body.usage.prompt_tokens, body.usage.completion_tokens
        if body.choices[0].finish_reason == "length" and written is not None and written < most_tokens:
            return True
        if _SMALLEST_CONTEXT <= read < size / _MOST_BYTES_A_TOKEN:
            return True
        needed, (fitted_size, fitted_tokens) = read + (written or 0), self._fitted
        if needed < _SMALLEST_CONTEXT or (size <= fitted_size and needed <= fitted_tokens):
            return False
        padded = _messages(request.instructions, request.answer + " x" * (needed - read + _SPARE_WORDS))
        if (again := self._post(padded, 1, {}, efforts)) is None:
            return True
        # A count that falls is from a server that leaves out the tokens that it had cached.
        if again.usage and read <= again.usage.prompt_tokens <= needed:
            return True
        self._fitted = (size, needed)
        return False

    def _post(
        self, messages: Any, most_tokens: int, wishes: dict[str, dict[str, Any]], efforts: tuple[str, ...]
    ) -> _Body | None:
        """Send a request with the wishes, and the first effort, that the server allows. None where it is too long."""
        asked = {(name, ""): fields for name, fields in wishes.items() if (name, "") not in self._refused}
        if allowed := [effort for effort in efforts if ("reasoning_effort", effort) not in self._refused]:
            asked["reasoning_effort", allowed[0]] = {"reasoning_effort": allowed[0]}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._address.name,
                messages=messages,
                temperature=0,
                seed=0,
                max_tokens=most_tokens,
                **{name: value for fields in asked.values() for name, value in fields.items()},
            )
            content, status = response.content, 200
        except openai.APIStatusError as error:
            content, status = error.response.content, error.status_code
        except openai.APIError as error:
            raise self._failure(self._silence(error)) from None
        if (complaint := _complaint_in(content)) or status != 200:
            complaint = complaint or content.decode(errors="replace")
            if _SHORT_OF_CONTEXT.search(complaint):
                return None
            unnamed = re.sub(rf"\b{re.escape(self._address.name)}\b", "", complaint)
            if refused := {wish for wish in asked if re.search(_REFUSAL_OF[wish[0]], unnamed)}:
                self._refused |= refused
                return self._post(messages, most_tokens, wishes, efforts)
            raise self._failure(self._fault(status, complaint))
        try:
            return _Body.model_validate_json(content)
        except ValidationError:
            raise self._failure(
                tr("does not reply as a chat server. Check the address, which usually ends in /v1.")
            ) from None

    def _silence(self, error: openai.APIError) -> Text:
        if isinstance(error, openai.APITimeoutError):
            return tr(
                "did not reply in {seconds} s. Give it longer with KONKYO_LLM_SECONDS, or fewer requests at once "
                "with KONKYO_LLM_AT_ONCE.",
                seconds=self._seconds,
            )
        return tr("cannot be reached, or broke off. Check that it is running at that address.")

    def _fault(self, status: int, complaint: str) -> Text:
        if status in (401, 403):
            return tr("refuses entry. Put its key in {key_variable}.", key_variable=KEY_VARIABLE)
        if status == 404 or 300 <= status < 400:
            return tr(
                "has no model {name!r} there. Check the name, and the address: it usually ends in /v1.",
                name=self._address.name,
            )
        said = (complaint.replace(self._key, "…") if self._key else complaint)[:_LONGEST_COMPLAINT]
        return tr(
            "failed with HTTP {status}: {said!r}. Mend that, or wait until it is less busy.", status=status, said=said
        )

    def _failure(self, fault: Text) -> InputError:
        return InputError(
            tr(
                "The language model's server, {url}, {fault} No mark is lost, and its replies so far are kept: a new "
                "run asks only for the rest.",
                url=self._address.url,
                fault=fault,
            )
        )
