"""A model that follows a script, so real ADK agents can run with no network and no key."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.genai import types
from pydantic import Field, SkipValidation

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_OTHER_PART = 20


@dataclass(frozen=True)
class _Stream:
    chunks: tuple[str, ...]


Reply = list[types.Part] | LlmResponse | _Stream | Exception


def say(text: str) -> list[types.Part]:
    """A reply in words. Replies add up: `say("One moment.") + call("lookup", id=1)`."""
    return [types.Part(text=text)]


def call(name: str, /, **args: Any) -> list[types.Part]:
    """A reply that calls one tool."""
    return [types.Part(function_call=types.FunctionCall(name=name, args=args))]


def stream(*chunks: str) -> Reply:
    """A partial response for each chunk, then the whole text."""
    return _Stream(chunks)


def refuse(code: str, message: str) -> Reply:
    """An error response, such as a `SAFETY` block."""
    return LlmResponse(error_code=code, error_message=message)


class ScriptedModel(BaseLlm):
    """Gives the next of `replies` on each call. More may be appended at any time."""

    model: str = "scripted"
    replies: SkipValidation[list[Reply]] = Field(default_factory=list)
    latency: float = 0.0
    """Seconds to wait before each reply."""
    calls: int = 0
    """How many replies have been given."""

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        if self.calls >= len(self.replies):
            raise LookupError(f"The script has {len(self.replies)} replies. Add another.")
        reply = self.replies[self.calls]
        self.calls += 1
        if self.latency:
            await asyncio.sleep(self.latency)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, LlmResponse):
            yield reply.model_copy(deep=True)
            return
        if isinstance(reply, _Stream):
            for chunk in reply.chunks:
                yield LlmResponse(
                    content=types.Content(role="model", parts=say(chunk)), partial=True
                )
            reply = say("".join(reply.chunks))
        # ADK writes call ids into the parts, so a reply that is used twice must be copied.
        parts = [part.model_copy(deep=True) for part in reply]
        yield LlmResponse(
            content=types.Content(role="model", parts=parts),
            finish_reason=types.FinishReason.STOP,
            usage_metadata=_usage(llm_request, parts),
        )


def _usage(
    request: LlmRequest, parts: list[types.Part]
) -> types.GenerateContentResponseUsageMetadata:
    instruction = len(str(request.config.system_instruction or "")) // _CHARACTERS_PER_TOKEN
    prompt = instruction + sum(_tokens(content.parts or []) for content in request.contents)
    output = _tokens(parts)
    return types.GenerateContentResponseUsageMetadata(
        prompt_token_count=prompt, candidates_token_count=output, total_token_count=prompt + output
    )


def _tokens(parts: list[types.Part]) -> int:
    return sum(
        1 + len(part.text) // _CHARACTERS_PER_TOKEN if part.text else _TOKENS_PER_OTHER_PART
        for part in parts
    )
