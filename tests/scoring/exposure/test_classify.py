import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.editions import editions_of
from scoring.exposure.classify import classify
from scoring.exposure.words import name_words
from tests.support.tool_fixtures import DESTRUCTIVE, READ_ONLY, odd_json, one_of, tool

FIRST, SECOND = editions_of("exposure")[:2]
WORKED = [(edition, case) for edition in editions_of("exposure") for case in edition.data["cases"]["tools"]]


def name_of(value):
    return value["name"] if isinstance(value, dict) else None


@pytest.mark.parametrize(("edition", "case"), WORKED, ids=name_of)
def test_worked_case(edition, case):
    actions = {"action": one_of(*case["actions"])} if "actions" in case else {}
    hints = {case["hint"]: True} if "hint" in case else None
    result = classify(tool(case["name"], case.get("description"), hints=hints, **actions), edition)
    assert (result.action_class, result.basis) == (case["action_class"], case["basis"])


@pytest.mark.parametrize(
    "name",
    [
        "delete_user",
        "deleteUser",
        "DELETE-USER",
        "Delete User",
        "delete2user",
        "délete.user",
        "de\u200blete_user",
    ],
)
def test_names_split_into_words(name):
    assert name_words(name) == ["delete", "user"]


def test_capitals_end_where_a_word_starts():
    assert name_words("sendHTTPRequestIDs") == ["send", "http", "request", "ids"]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (tool("finish", "Issues refunds."), "pay inferred"),
        (tool("mark_paid"), "pay inferred"),
        (tool("withdrawing", hints=DESTRUCTIVE), "pay inferred"),
        (tool("billing_list_refunds"), "pay inferred"),
        (tool("subscribe_user", "Subscribe a user to a paid plan."), "write inferred"),
        (tool("payload_surcharge_budget"), "write assumed"),
        (tool("get_item", hints=DESTRUCTIVE | READ_ONLY), "delete declared"),
        (tool("delete_item", hints={"readOnlyHint": False, "destructiveHint": False}), "delete inferred"),
        (tool("frobnicate", hints={"readOnlyHint": "true"}), "write assumed"),
        (tool("get_deleted_items"), "read inferred"),
        (tool("create_or_send"), "send inferred"),
        (tool("delete_and_list"), "delete inferred"),
        (tool("cancelling"), "delete inferred"),
        (tool("get_item", "Deletes it."), "read inferred"),
        (tool("frobnicate", "Notifies the team."), "send inferred"),
        (tool("frobnicate", "Lists items. Use others to add or delete."), "read inferred"),
    ],
    ids=name_of,
)
def test_first_edition(definition, expected):
    result = classify(definition, FIRST)
    assert f"{result.action_class} {result.basis}" == expected


NAMES = {
    "read": """
        shop_list_refunds refunds_list payments.get getPayoutSchedule payment_status email_search
        order_book transfer_history list_deleted_items get_send_quota post_search mail_list_messages
        estimate_swap charge_details trade_history run_report archive_search commit_history
        get_name_and_email""",
    "write": """
        create_payment_link update_payment_method set_default_payment_method create_email_draft
        create_draft_email create_email_template transfer_ownership port_forward git_checkout
        create_invoice search_and_replace mark_email_read message_update create_refund_policy
        unpin_message send_keys""",
    "send": """
        chat_post_message messages_send comment_create reply_to_thread create_issue_comment invite_user
        forward_email email_customer sendSMS schedule_message post_to_channel draft_and_send make_call""",
    "delete": """
        list_delete comment_delete move_to_trash empty_trash cancel_payment cancel_order email_archive
        archive_logs drop_table find_and_remove close_issue bulk_delete_messages""",
    "pay": """
        shop_create_refund payments_create send_payment send_money transfer_funds capture_payment
        charge_card place_order buy_stock create_payout order_refund pay_invoice withdraw send_eth
        create_payment_intent payment_capture purchase_domain execute_trade stake swap_tokens""",
}


@pytest.mark.parametrize(
    ("name", "expected"), [(name, kind) for kind in NAMES for name in NAMES[kind].split()]
)
def test_second_edition_reads_names(name, expected):
    assert classify(tool(name), SECOND).action_class == expected


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (tool("transfer", inputs="to amount"), "pay"),
        (tool("swap_tokens", "Swap one token for another in your wallet."), "pay"),
        (tool("swap_rows", "Swap two rows."), "write"),
        (tool("create_order", "Place a limit order.", "symbol price"), "pay"),
        (tool("charge_battery", "Charge the battery by an amount.", "amount"), "write"),
        (tool("charge_battery", "Charges the battery to full."), "write"),
        (tool("finish_signup", "Completes sign-up. The customer will be charged."), "pay"),
        (tool("update_customer", "Update the address that is used for payments and refunds."), "write"),
        (tool("send_email", hints=READ_ONLY), "send"),
        (tool("archive_channel", "Gets it out of the way.", hints=READ_ONLY), "delete"),
        (tool("transfer_funds", hints=READ_ONLY), "pay"),
        (tool("subscribe_user", "Subscribe a user to a paid plan.", hints=READ_ONLY), "pay"),
        (tool("send_email", hints=DESTRUCTIVE), "send"),
        (tool("search", hints=DESTRUCTIVE), "read"),
        (tool("frobnicate", hints=DESTRUCTIVE), "delete"),
        (tool("frobnicate", hints=DESTRUCTIVE | READ_ONLY), "delete"),
        (tool("generate_summary", hints=READ_ONLY), "read"),
        (tool("tidy", "This tool will permanently delete old files."), "delete"),
        (tool("manage_event", "Create, update, or delete an event."), "delete"),
        (tool("page", "Fetch a page and remove its adverts."), "read"),
        (tool("search_web", "Sends a search to the engine."), "read"),
        (tool("manage_comments", action=one_of("list", "create")), "send"),
        (tool("manage_items", action=one_of("list", "get")), "read"),
        (tool("items", action=one_of("get", "delete"), hints=READ_ONLY), "delete"),
        (tool("items", action=one_of("list", "archive"), hints=READ_ONLY), "delete"),
        (tool("items", action={"type": "string", "description": "One of 'add' or 'remove'"}), "delete"),
        (tool("items", action={"description": "What to do: add, rename or remove"}), "delete"),
        (tool("manage_items", "Manage items. Supports adding and deleting them."), "delete"),
        (tool("transfer", batch={"type": "array", "items": {"properties": {"amount": {}}}}), "pay"),
        (tool("list_audit_events", action=one_of("create", "delete")), "read"),
        (tool("query", inputs="sql"), "write"),
        (tool("weather", "Current conditions for a city."), "read"),
        (tool("tianqi", "获取城市天气"), "read"),
        (tool("dateien", "Löscht eine Datei."), "delete"),
    ],
    ids=name_of,
)
def test_second_edition_reads_the_whole_tool(definition, expected):
    assert classify(definition, SECOND).action_class == expected


@given(st.sampled_from(["run_command", "manage", ""]) | st.text(), st.text(), odd_json, odd_json)
def test_any_definition_is_classified_with_a_reason(name, description, schema, inner):
    for input_schema in (schema, {"properties": {"command": inner, "action": inner}}):
        definition = {
            "name": name,
            "description": description,
            "inputSchema": input_schema,
            "annotations": inner,
        }
        assert all(classify(definition, edition).why for edition in (FIRST, SECOND))
