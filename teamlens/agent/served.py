"""Ask a server that the user runs what it says of its model: the context, and the number of parameters."""

from typing import Any, NamedTuple

from teamlens.agent.providers import Provider

_MAGNITUDES = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


class ServedModel(NamedTuple):
    """Either figure is None where the server does not give it."""

    context_tokens: int | None = None
    parameters: float | None = None


async def describe(http: Any, provider: Provider, timeout: float) -> ServedModel:
    """Look the provider's model up on its server. A server that answers in another form raises an error."""
    headers = {"Authorization": f"Bearer {provider.key}"} if provider.key else {}
    if provider.name != "ollama":
        listed = (await http.get(f"{provider.url}/models", headers=headers)).json()["data"]
        # llama.cpp answers to any name when it serves one model, and gives `meta`. vLLM gives `max_model_len`.
        model = listed[0] if len(listed) == 1 else next(one for one in listed if one["id"] == provider.model)
        meta = model.get("meta") or {}
        return ServedModel(meta.get("n_ctx") or model.get("max_model_len"), meta.get("n_params"))

    root, names = str(provider.url).removesuffix("/v1"), (provider.model.lower(), f"{provider.model.lower()}:latest")

    async def loaded() -> Any:
        running = (await http.get(f"{root}/api/ps", headers=headers)).json()["models"]
        return next((one for one in running if one["name"].lower() in names), None)

    # Ollama tells only once the model is loaded, which a request without a prompt does.
    if not (model := await loaded()):
        await http.post(f"{root}/api/generate", json={"model": provider.model}, headers=headers, timeout=timeout)
        model = await loaded()
    size = model.get("details", {}).get("parameter_size", "")
    parameters = float(size[:-1]) * _MAGNITUDES[size[-1]] if size[-1:] in _MAGNITUDES else None
    return ServedModel(model["context_length"], parameters)
