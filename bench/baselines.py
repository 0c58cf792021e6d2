"""The programs that eqdash is timed against, and the endpoint that both call. Nothing here imports eqdash."""

import asyncio
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

DELAY = 0.2
SOME_WORDS = "This is a made-up reply, for timing only. " * 12
TOOL: Any = {"type": "function", "function": {"name": "look_up", "parameters": {"type": "object", "properties": {}}}}
CALL = {"id": "call12345", "type": "function", "function": {"name": "look_up", "arguments": '{"order": "K-7"}'}}
RESULT = '{"status": "lost"}'


async def endpoint(port: str) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                body = await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
                await asyncio.sleep(DELAY)
                reply = "\n".join(f"{word}: 5" for word in re.findall(r"\\n(\w+): <score>", body.decode()))
                message: dict[str, Any] = {"role": "assistant", "content": reply or SOME_WORDS}
                if b'"tools"' in body and json.loads(body)["messages"][-1]["role"] == "user":
                    message = {"role": "assistant", "content": None, "tool_calls": [CALL]}
                choice = {"message": message, "finish_reason": "stop"}
                data = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 150, "completion_tokens": 20}})
                headers = f"Content-Type: application/json\r\nContent-Length: {len(data)}"
                writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{data}".encode())

    await (await asyncio.start_server(serve, "127.0.0.1", int(port), backlog=512)).serve_forever()


async def bare_loop(url: str, pack: str, connections: str) -> None:
    import openai

    client = openai.AsyncOpenAI(base_url=url, api_key="none")
    prompts = iter(Path(pack).read_text().splitlines())

    async def work() -> None:
        for prompt in prompts:
            await client.chat.completions.create(model="m", messages=[{"role": "user", "content": prompt}])

    await asyncio.gather(*(work() for _ in range(int(connections))))


async def bare_conversations(url: str, pack: str, connections: str) -> None:
    import openai

    client = openai.AsyncOpenAI(base_url=url, api_key="none")
    lines = iter(Path(pack).read_text().splitlines())

    async def work() -> None:
        for line in lines:
            messages: list[Any] = []
            for turn in json.loads(line)["turns"]:
                messages.append({"role": "user", "content": turn})
                reply = await client.chat.completions.create(model="m", messages=messages)
                messages.append({"role": "assistant", "content": reply.choices[0].message.content})

    await asyncio.gather(*(work() for _ in range(int(connections))))


async def bare_agent(url: str, pack: str, connections: str) -> None:
    import openai

    client = openai.AsyncOpenAI(base_url=url, api_key="none")
    lines = iter(Path(pack).read_text().splitlines())

    async def take_a_turn(messages: list[Any]) -> None:
        while True:
            reply = await client.chat.completions.create(model="m", messages=messages, tools=[TOOL])
            message = reply.choices[0].message
            messages.append(message.model_dump(exclude_none=True))
            if not message.tool_calls:
                return
            messages += [{"role": "tool", "tool_call_id": call.id, "content": RESULT} for call in message.tool_calls]

    async def work() -> None:
        for line in lines:
            messages: list[Any] = []
            for turn in json.loads(line)["turns"]:
                messages.append({"role": "user", "content": turn})
                await take_a_turn(messages)

    await asyncio.gather(*(work() for _ in range(int(connections))))


def one_chart_app() -> None:
    import plotly.graph_objects as go
    import streamlit as st

    turn = st.session_state["turn"] = st.session_state.get("turn", 0) + st.button("Next")
    st.plotly_chart(go.Figure(go.Scatter(x=list(range(30)), y=[n * (turn + 2) % 17 for n in range(30)])))


if __name__ == "__main__":
    if sys.argv[1:2] == ["endpoint"]:
        asyncio.run(endpoint(*sys.argv[2:]))
    elif sys.argv[1:2] == ["loop"]:
        asyncio.run(bare_loop(*sys.argv[2:]))
    elif sys.argv[1:2] == ["conversations"]:
        asyncio.run(bare_conversations(*sys.argv[2:]))
    elif sys.argv[1:2] == ["agent"]:
        asyncio.run(bare_agent(*sys.argv[2:]))
    else:
        one_chart_app()
