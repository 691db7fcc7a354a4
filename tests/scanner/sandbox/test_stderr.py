from scanner.sandbox.stderr import stable_tail


def test_the_message_outlasts_stack_frames_and_complaints_about_our_own_request():
    frames = b"    at main (/pkg/server.js:3:9)\n" * 30
    complaints = b"PingRequest.method\n  Input should be 'ping' [input_value='server/discover']\n" * 30
    assert stable_tail(b"Error: no token\n" + frames + complaints) == "Error: no token"


def test_the_tail_is_plain_text():
    assert stable_tail(b"\x1b[31mred\x1b[0m \x1b]0;title\x07 \x00\xff") == "red <U+001B>]0;title<U+0007> ␀�"
