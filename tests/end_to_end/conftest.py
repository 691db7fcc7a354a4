import pytest

from scanner.sandbox import sandbox_status
from tests.support.needs import require
from tests.support.package_registry import node_server, package_registry, python_server, tool


@pytest.fixture
def sandbox():
    require(sandbox_status().available, "the sandbox")


@pytest.fixture
def registry():
    with package_registry() as stand_in:
        shop = [tool("list_orders"), tool("refund_order")]
        stand_in.publish_npm("shop-mcp", "1.0.0", script=node_server(shop))
        stand_in.publish_pypi("clock-mcp", "2.0.0", script=python_server([tool("get_time")]))
        yield stand_in
