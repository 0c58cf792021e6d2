import json

from eqdash.packs import files, library
from tests.agents.shop import RECORDED, cases
from tests.helpers import HOSTILE, write_pack
from tests.loopback import Raw


def test_connect_a_bot_on_the_ai_sdk_run_it_and_read_its_calls(serve, tab, endpoint, home):
    stream = (RECORDED / "vercel.sse").read_text().replace('{"status":"lost"}', json.dumps(HOSTILE))
    server = endpoint(lambda _: Raw(200, stream, {"Content-Type": "text/event-stream"}))
    library.save("p", files.read(write_pack("p", cases(1, "must: calls: hand_over", "calls: refund"))))
    url = serve()
    visitor = tab(f"{url}/runs?benchmark=p")
    visitor.page.locator(".st-key-connect-run button").click()
    visitor.pick("Endpoint", "Your own assistant")
    visitor.pick("Built on", "Vercel AI SDK")
    visitor.type("Name", "shop")
    visitor.type("Address", server.bot_url)
    visitor.press("Send a test message")
    visitor.sees("Its tool calls are read too", "look_up_order")
    for button in ("Add", "Review the run", "Start"):
        visitor.press(button)
    visitor.sees("shop:v1 on p", "1 of them finished")
    assert 'framework = "vercel"' in (home / "endpoints.toml").read_text()

    visitor.page.goto(f"{url}/items?benchmark=p")
    visitor.sees("Missed: Calls hand_over", "It never called hand_over", "It called refund")
    visitor.lacks("Not a miss")
    lookup = visitor.page.locator(".eq-call").first
    lookup.locator("summary").click()
    assert lookup.locator("code").last.inner_text() == HOSTILE

    visitor.press("Send to the probe")
    visitor.press("Send")
    visitor.sees("✗ Missed", "✓ Met")
