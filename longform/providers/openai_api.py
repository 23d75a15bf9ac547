"""OpenAI's chat completions, which OpenRouter, vLLM, llama.cpp and Ollama also speak."""

from typing import Any

from longform.providers.caching import marked_messages
from longform.providers.drafts import ChatDraft
from longform.providers.remote import RemoteProvider
from longform.providers.settings import Plan


class ChatProvider(RemoteProvider):
    path = "/chat/completions"
    draft = ChatDraft

    def _sdk_client(self, **options: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(**options)

    def _body(self, plan: Plan) -> dict[str, Any]:
        return {
            "model": self.model.name,
            **plan.fields,
            "messages": marked_messages(plan.request, plan.cache),
        }
