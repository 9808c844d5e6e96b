"""The official Python SDK, driven by python.ts: `client.py ENDPOINT CLIENT_NAME`.

Each line of stdin is a command with an id, answered by a line with that id and a `result` or an `error`.
Commands overlap. A line with `open` asks for an address to be opened in the person's browser.
"""

import asyncio
import json
import sys
import traceback
from typing import Any

from mcp import Client
from mcp.client.oauth import BrowserAuth, UserAuth
from mcp.types import TextContent


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


async def open_url(url: str) -> None:
    say(open=url)


async def perform(client: Client, auth: UserAuth, command: dict[str, Any]) -> object:
    match command["do"]:
        case "revision":
            return client.protocol_version
        case "call":
            result = await client.call_tool(command["name"], command["input"])
            text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
            assert not result.is_error, text
            return text
        case "tokens":
            held = await auth.get_tokens()
            assert held and held.client, "The SDK has dropped its tokens"
            return {
                "clientId": held.client.client_id,
                "access": held.access_token,
                "refresh": held.refresh_token,
            }
        case "refresh":
            await auth.refresh()
        case "revoke":
            assert await auth.delete_tokens(revoke=True), "The server did not revoke the tokens"
    return None


async def answer(client: Client, auth: UserAuth, command: dict[str, Any]) -> None:
    try:
        say(id=command["id"], result=await perform(client, auth, command))
    except Exception:  # noqa: BLE001 - the test judges the error
        say(id=command["id"], error=traceback.format_exc())


async def main(endpoint: str, client_name: str) -> None:
    auth = BrowserAuth(client_name, open_url=open_url)
    async with Client(endpoint, auth=auth) as client:
        answers = []
        while line := await asyncio.to_thread(sys.stdin.readline):
            answers.append(asyncio.create_task(answer(client, auth.for_server(endpoint), json.loads(line))))
        await asyncio.gather(*answers)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
