"""One request in the OpenAI chat protocol, as llama.cpp, Ollama and vLLM serve it."""

from __future__ import annotations

import os
import re
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from konkyo._core.errors import InputError
from konkyo.scorers._llm.address import KEY_VARIABLE, Address
from konkyo.scorers._llm.limits import seconds_for_a_reply
from konkyo.scorers._llm.replies import Completion, Token
from konkyo.scorers._llm.request import Request

_RETRIES = 3
_SECONDS_TO_CONNECT = 10
_ALTERNATIVES = 10
"""vLLM and Ollama give at most 20."""
_SHORT_OF_CONTEXT = re.compile(r"context[ _](length|size|window)|maximum model length|max_tokens.* too large", re.I)
_REFUSAL_OF = {"logprobs": "logprobs", "response_format": "response_format", "no_thinking": "reasoning|think"}
_LONGEST_COMPLAINT = 300
_SMALLEST_CONTEXT = 500
_MOST_BYTES_A_TOKEN = 8


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Message(BaseModel):
    content: str | None = None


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


def _ran_out_of_context(request: Request, body: _Body) -> bool:
    """Ollama drops part of a long prompt, and llama.cpp ends its reply early. Only the counts of tokens show it."""
    if body.usage is None:
        return False
    size, written = len((request.instructions + request.answer).encode()), body.usage.completion_tokens
    ended_early = body.choices[0].finish_reason == "length" and written is not None and written < request.most_tokens
    return ended_early or _SMALLEST_CONTEXT <= body.usage.prompt_tokens < size / _MOST_BYTES_A_TOKEN


def _is_all_thought(choice: _Choice) -> bool:
    """A server puts the thoughts in a field of their own, or leaves them in the text."""
    text = (choice.message.content or "").strip()
    return choice.finish_reason == "length" and (not text or (text.startswith("<think>") and "</think>" not in text))


class Client:
    def __init__(self, address: Address) -> None:
        address.require()
        self._address, self._seconds = address, seconds_for_a_reply()
        self._key, self._refused = os.environ.get(KEY_VARIABLE, "").strip(), set[str]()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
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

    def complete(self, request: Request) -> Completion | None:
        """None where the request is too long for the server."""
        schema = {"name": "marks", "strict": True, "schema": request.schema}
        wishes: dict[str, dict[str, Any]] = {
            "logprobs": {"logprobs": True, "top_logprobs": _ALTERNATIVES},
            "response_format": {"response_format": {"type": "json_schema", "json_schema": schema}},
            # Ollama's models think unless the request says otherwise.
            "no_thinking": {"reasoning_effort": "none"},
        }
        wishes = {name: fields for name, fields in wishes.items() if name not in self._refused}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._address.name,
                messages=[
                    {"role": "system", "content": request.instructions},
                    {"role": "user", "content": request.answer},
                ],
                temperature=0,
                seed=0,
                max_tokens=request.most_tokens,
                **{name: value for fields in wishes.values() for name, value in fields.items()},
            )
        except openai.APIError as error:
            if isinstance(error, openai.APIStatusError):
                if _SHORT_OF_CONTEXT.search(error.message):
                    return None
                complaint = re.sub(rf"\b{re.escape(self._address.name)}\b", "", error.message)
                if refused := {name for name in wishes if re.search(_REFUSAL_OF[name], complaint)}:
                    self._refused |= refused
                    return self.complete(request)
            raise self._failure(*self._fault(error)) from None
        try:
            body = _Body.model_validate_json(response.content)
        except ValidationError:
            raise self._failure(
                "does not reply as a chat server. Check the address, which usually ends in /v1.",
                "の応答がチャット用の形式ではありません。アドレス（ふつう末尾は /v1）を確かめてください。",
            ) from None
        if _ran_out_of_context(request, body):
            return None
        choice = body.choices[0]
        tokens = (choice.logprobs and choice.logprobs.content) or []
        return Completion(choice.message.content or "", tokens, _is_all_thought(choice))

    def _fault(self, error: openai.APIError) -> tuple[str, str]:
        if isinstance(error, openai.APITimeoutError):
            return (
                f"did not reply in {self._seconds} s. Give it longer with KONKYO_LLM_SECONDS, or fewer requests at "
                "once with KONKYO_LLM_AT_ONCE.",
                f"が {self._seconds} 秒以内に応答しませんでした。空いてから、もう一度試してください。",
            )
        if not isinstance(error, openai.APIStatusError):
            return (
                "cannot be reached, or broke off. Check that it is running at that address.",
                "に接続できないか、接続が切れました。そのアドレスで起動しているか確かめてください。",
            )
        if error.status_code in (401, 403):
            return f"refuses entry. Put its key in {KEY_VARIABLE}.", f"に拒否されました。{KEY_VARIABLE} が必要です。"
        if error.status_code == 404 or error.response.is_redirect:
            return (
                f"has no model {self._address.name!r} there. Check the name, and the address: it usually ends in /v1.",
                f"にモデル {self._address.name} がありません。名前とアドレス（ふつう末尾は /v1）を確かめてください。",
            )
        said = (error.message.replace(self._key, "…") if self._key else error.message)[:_LONGEST_COMPLAINT]
        return (
            f"failed with HTTP {error.status_code}: {said!r}. Mend that, or wait until it is less busy.",
            f"がエラー（HTTP {error.status_code}）を返しました: {said!r}。しばらくして、もう一度試してください。",
        )

    def _failure(self, fault: str, fault_ja: str) -> InputError:
        return InputError(
            f"The language model's server, {self._address.url}, {fault} No mark is lost, and its replies so far are "
            "kept: a new run asks only for the rest.",
            f"言語モデルのサーバー（{self._address.url}）{fault_ja}採点とこれまでの応答は保存されています。",
        )
